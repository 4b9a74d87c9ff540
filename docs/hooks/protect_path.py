"""A before_tool hook: blocks changes to the files and folders named as its arguments."""

import json
import sys
from pathlib import Path

call = json.load(sys.stdin)
if call["tool_kind"] not in ("read", "search"):
    for name in sys.argv[1:]:
        protected = Path(call["project"], name).resolve()
        if any(Path(path).is_relative_to(protected) for path in call["paths"]):
            print(json.dumps({"decision": "block", "reason": f"{name} is protected. Leave it."}))
            break

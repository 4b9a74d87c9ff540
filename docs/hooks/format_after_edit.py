"""An after_tool hook: runs a formatter on edited files. Arguments: PATTERN COMMAND..."""

import json
import subprocess
import sys
from pathlib import Path

pattern, *formatter = sys.argv[1:]
call = json.load(sys.stdin)
changed: list[str] = []
if call["tool_kind"] == "edit":
    for path in map(Path, call["paths"]):
        # An unsaved buffer is newer than its file.
        if path.match(pattern) and path.is_file() and str(path) not in call["unsaved"]:
            before = path.read_bytes()
            subprocess.run([*formatter, path], check=True, stdout=sys.stderr)
            if path.read_bytes() != before:
                changed.append(path.name)
if changed:
    print(json.dumps({"context": f"Formatted {', '.join(changed)}. Read before editing again."}))

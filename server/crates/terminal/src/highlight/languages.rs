//! What the highlighter knows of each language.

pub(super) struct Language {
    /// Its names in Markdown fences, and its file extensions.
    names: &'static str,
    keywords: &'static str,
    ignores_case: bool,
    pub line_comments: &'static [&'static str],
    pub block_comment: Option<(&'static str, &'static str)>,
    /// Quotes whose strings may run over lines.
    pub long_quotes: &'static [&'static str],
    pub quotes: &'static [&'static str],
    /// Whether a capitalised name is usually a type.
    pub has_types: bool,
    pub is_patch: bool,
}

impl Language {
    pub(super) fn has_keyword(&self, word: &str) -> bool {
        let mut keywords = self.keywords.split(' ');
        keywords.any(|key| key == word || self.ignores_case && key.eq_ignore_ascii_case(word))
    }
}

pub(super) fn named(name: &str) -> Option<&'static Language> {
    let is_named = |names: &str| names.split(' ').any(|known| known.eq_ignore_ascii_case(name));
    LANGUAGES.iter().find(|language| is_named(language.names))
}

const DATA: Language = Language {
    names: "",
    keywords: "true false null",
    ignores_case: false,
    line_comments: &["#"],
    block_comment: None,
    long_quotes: &[],
    quotes: &["\"", "'"],
    has_types: false,
    is_patch: false,
};

const LIKE_C: Language =
    Language { line_comments: &["//"], block_comment: Some(("/*", "*/")), has_types: true, ..DATA };

static LANGUAGES: &[Language] = &[
    Language {
        names: "rust rs",
        keywords: "as async await break const continue crate dyn else enum extern false fn for if \
                   impl in let loop match mod move mut pub ref return self static struct super \
                   trait true type unsafe use where while",
        long_quotes: &["\""],
        quotes: &[],
        ..LIKE_C
    },
    Language {
        names: "python py pyi python3",
        keywords: "False None True and as assert async await break case class continue def del \
                   elif else except finally for from global if import in is lambda match nonlocal \
                   not or pass raise return try while with yield",
        long_quotes: &["\"\"\"", "'''"],
        has_types: true,
        ..DATA
    },
    Language {
        names: "javascript js jsx mjs cjs typescript ts tsx mts cts",
        keywords: "abstract as async await break case catch class const continue declare default \
                   delete do else enum export extends false finally for from function if \
                   implements import in instanceof interface keyof let new null of private \
                   protected public readonly return static super switch this throw true try type \
                   typeof undefined var void while yield",
        long_quotes: &["`"],
        ..LIKE_C
    },
    Language {
        names: "go golang",
        keywords: "break case chan const continue default defer else fallthrough false for func \
                   go goto if import interface map nil package range return select struct switch \
                   true type var",
        long_quotes: &["`"],
        ..LIKE_C
    },
    Language {
        names: "c h cpp c++ cc cxx hpp hh",
        keywords: "auto bool break case catch char class const constexpr continue default define \
                   delete do double else endif enum extern false float for goto if ifdef ifndef \
                   include inline int long namespace new nullptr operator override private \
                   protected public return short signed sizeof static struct switch template this \
                   throw true try typedef typename union unsigned using virtual void volatile while",
        ..LIKE_C
    },
    Language {
        names: "java csharp cs c# dart",
        keywords: "abstract async await bool boolean break byte case catch char class const \
                   continue default do double else enum extends false final finally float for \
                   foreach if implements import in instanceof int interface internal is late long \
                   namespace new null override package private protected public readonly record \
                   required return sealed static string super switch this throw throws true try \
                   using var virtual void while yield",
        long_quotes: &["\"\"\""],
        ..LIKE_C
    },
    Language {
        names: "kotlin kt kts swift",
        keywords: "as async await break case catch class companion continue default defer do else \
                   enum extension false finally for fun func guard if import in init interface \
                   internal is let nil null object override package private protocol public \
                   return sealed self static struct super suspend switch this throw throws true \
                   try typealias val var when where while",
        long_quotes: &["\"\"\""],
        ..LIKE_C
    },
    Language {
        names: "php",
        keywords: "abstract as break case catch class const continue default do echo else elseif \
                   enum extends false final finally fn for foreach function if implements \
                   interface match namespace new null private protected public readonly return \
                   static switch throw trait true try use while yield",
        line_comments: &["//", "#"],
        ..LIKE_C
    },
    Language {
        names: "ruby rb",
        keywords: "and begin break case class def do else elsif end ensure false for if in module \
                   next nil not or raise require rescue return self super then true unless until \
                   when while yield",
        has_types: true,
        ..DATA
    },
    Language {
        names: "lua",
        keywords: "and break do else elseif end false for function goto if in local nil not or \
                   repeat return then true until while",
        line_comments: &["--"],
        block_comment: Some(("--[[", "]]")),
        ..DATA
    },
    Language {
        names: "sh bash zsh shell console",
        keywords: "case do done elif else esac export fi for function if in local return then \
                   until while",
        ..DATA
    },
    Language {
        names: "sql",
        keywords: "alter and as asc by case create delete desc distinct drop else end exists from \
                   group having in index inner insert into is join key left like limit not null \
                   on or order primary references select set table then union update values when \
                   where with",
        ignores_case: true,
        line_comments: &["--"],
        has_types: false,
        ..LIKE_C
    },
    Language { names: "json jsonc jsonl json5", has_types: false, ..LIKE_C },
    Language { names: "css scss", line_comments: &[], has_types: false, ..LIKE_C },
    Language { names: "toml", long_quotes: &["\"\"\"", "'''"], ..DATA },
    Language { names: "yaml yml ini", ..DATA },
    Language {
        names: "html xml svg",
        keywords: "",
        line_comments: &[],
        block_comment: Some(("<!--", "-->")),
        quotes: &["\""],
        ..DATA
    },
    Language { names: "diff patch", is_patch: true, ..DATA },
];

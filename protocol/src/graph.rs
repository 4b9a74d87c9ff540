//! What `cowrite graph … --json` prints.
//!
//! Lists are complete. Lines and columns count from 1, and columns count characters. Paths are
//! relative to [`GraphOutput::root`], with `/` on every platform.

use serde::{Deserialize, Serialize};

/// Rises only when a field changes its meaning or goes away.
pub const VERSION: u32 = 1;

/// The one JSON document that a `cowrite graph` command prints.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema, ts_rs::TS))]
pub struct GraphOutput {
    pub version: u32,
    /// The project's folder, as an absolute path.
    pub root: String,
    /// Why the answer may be incomplete. Usually empty.
    pub warnings: Vec<String>,
    #[serde(flatten)]
    pub answer: GraphAnswer,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema, ts_rs::TS))]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum GraphAnswer {
    /// Of `build` and `rebuild`.
    Build {
        files: usize,
        definitions: usize,
    },
    /// Best match first.
    Find {
        definitions: Vec<GraphSymbol>,
    },
    Callers {
        subjects: Vec<GraphCallers>,
    },
    Callees {
        subjects: Vec<GraphCallees>,
    },
    Impact {
        subjects: Vec<GraphImpact>,
    },
    /// Most used first.
    Overview {
        files: Vec<GraphFile>,
    },
    /// The absolute path of the map.
    View {
        path: String,
    },
    /// The name stands for no definition, or for too many.
    Error {
        message: String,
        candidates: Vec<GraphSymbol>,
    },
}

/// A definition, or with the kind `file` a whole file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema, ts_rs::TS))]
pub struct GraphSymbol {
    pub name: String,
    /// With the types and modules around it in its file: `Table.insert`.
    pub qualified_name: String,
    /// Such as `class`, `method` or `key`. More may be added.
    pub kind: String,
    pub signature: String,
    pub path: String,
    /// Where its name is.
    pub line: u32,
    pub column: u32,
}

/// A place where a name or a path is used.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema, ts_rs::TS))]
pub struct GraphUse {
    pub path: String,
    pub line: u32,
    pub column: u32,
    /// The qualified name of the definition around it; null at the top level of a file.
    pub within: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema, ts_rs::TS))]
pub struct GraphCallers {
    pub symbol: GraphSymbol,
    pub resolved: Vec<GraphUse>,
    /// Uses of a method that this one overrides, which may reach it at run time.
    pub dispatched: Vec<GraphUse>,
    /// Uses of the same name that could not be bound.
    pub possible: Vec<GraphUse>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema, ts_rs::TS))]
pub struct GraphCallees {
    pub symbol: GraphSymbol,
    pub resolved: Vec<GraphDependency>,
    /// The names of calls that could not be bound, though the project defines something so named.
    pub possible: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema, ts_rs::TS))]
pub struct GraphDependency {
    pub symbol: GraphSymbol,
    pub uses: Vec<GraphUse>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema, ts_rs::TS))]
pub struct GraphImpact {
    pub symbol: GraphSymbol,
    /// Its subtypes, or the methods that override it.
    pub implementations: Vec<GraphSymbol>,
    /// Whatever uses it, at any distance, nearest first.
    pub resolved: Vec<GraphAffected>,
    /// Uses of its name that could not be bound. They are not followed further.
    pub possible: Vec<GraphUse>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema, ts_rs::TS))]
pub struct GraphAffected {
    pub symbol: GraphSymbol,
    /// 1 for a direct user.
    pub distance: u32,
    /// Whether its last step is a use of an overridden method.
    pub dispatched: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema, ts_rs::TS))]
pub struct GraphFile {
    pub path: String,
    pub definitions: usize,
    /// The other files that use it or link to it, sorted.
    pub used_by: Vec<String>,
}

//! The knowledge graph: facts per file, one resolver, queries.

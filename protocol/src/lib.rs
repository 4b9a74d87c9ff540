//! Cowrite's own wire types.

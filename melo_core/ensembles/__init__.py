"""Methods for many Cα traces on common residues: fitting, spread, principal components and clustering."""

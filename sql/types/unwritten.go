package types

// unwritten stands for a codec that does not exist yet.
type unwritten struct{ codec }

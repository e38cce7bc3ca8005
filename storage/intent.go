package storage

// Intent is what a transaction claims of a key. It alone decides conflicts:
//
//	                     KeyWrite, ForUpdate   NonKeyWrite   KeyShare
//	KeyWrite, ForUpdate  conflict              conflict      conflict
//	NonKeyWrite          conflict              conflict      none
//	KeyShare             conflict              none          none
//
// Each intent conflicts with all that the one before it does, so a transaction
// need only remember its strongest for each key.
type Intent uint8

const (
	// NoIntent never conflicts. It suits data that another claim protects, as a
	// row's protects its index entries.
	NoIntent Intent = iota
	// KeyShare relies on a row's existence and its key columns.
	KeyShare
	// NonKeyWrite changes a row, but none of its key columns.
	NonKeyWrite
	// ForUpdate claims a row wholly, without changing it.
	ForUpdate
	// KeyWrite inserts or deletes a row, or changes a key column.
	KeyWrite
)

func (a Intent) conflicts(b Intent) bool {
	weak, strong := min(a, b), max(a, b)
	return weak >= NonKeyWrite || weak == KeyShare && strong >= ForUpdate
}

package activity

// The published rates of DSQL.
const (
	ReadDPUPerByte  = 0.00000183105
	WriteDPUPerByte = 0.00004883
	// MinBytesBilled is what any visit to storage counts as.
	MinBytesBilled = 128
)

// Usage is what a transaction or a statement has read and written.
type Usage struct {
	// RowsWritten counts inserts, updates and deletes, those of foreign key actions too.
	RowsWritten int
	// BytesWritten counts the keys and values of rows and of index entries. Billed is
	// the same as DSQL charges for it, with a minimum for each write.
	BytesWritten, Billed int
	// RowsRead and BytesRead count what scans have read, with a minimum for each scan.
	RowsRead, BytesRead int
	// Probed counts the bytes of the primary keys that were looked up to see if they are free.
	Probed int
}

// Plus returns the sum of u and so many times v.
func (u Usage) Plus(times int, v Usage) Usage {
	return Usage{
		u.RowsWritten + times*v.RowsWritten, u.BytesWritten + times*v.BytesWritten, u.Billed + times*v.Billed,
		u.RowsRead + times*v.RowsRead, u.BytesRead + times*v.BytesRead, u.Probed + times*v.Probed,
	}
}

// Since returns what one statement has used, which began when the usage was earlier.
func (u Usage) Since(earlier Usage) Usage {
	used := u.Plus(-1, earlier)
	if used.Probed > 0 {
		used.Probed = max(used.Probed, MinBytesBilled)
	}
	return used
}

// ReadDPU returns DSQL's charge for the reads.
func (u Usage) ReadDPU() float64 { return float64(u.BytesRead+u.Probed) * ReadDPUPerByte }

// WriteDPU returns DSQL's charge for the writes.
func (u Usage) WriteDPU() float64 { return float64(u.Billed) * WriteDPUPerByte }

// IndexBytes is the billed bytes that a transaction wrote to the index with an oid.
type IndexBytes struct {
	Index uint32
	Bytes int
}

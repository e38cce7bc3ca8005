package table

import (
	"strconv"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/storage"
)

func analysisKey(relation catalog.OID) string { return strconv.FormatUint(uint64(relation), 10) }

// Analyze records how many rows a table and each of its valid indexes hold. That
// is no catalog change, and conflicts with nothing.
func Analyze(txn *catalog.Txn, table catalog.OID) {
	record := func(relation, data catalog.OID) {
		txn.Store.Put(storage.AnalysisSpace, analysisKey(relation), strconv.Itoa(txn.Store.Len(storage.Space(data))), storage.NoIntent)
	}
	record(table, table)
	for _, x := range txn.Catalog().Indexes(table) {
		if x.Primary {
			record(x.ID, table)
		} else if x.Valid {
			record(x.ID, x.ID)
		}
	}
}

// AnalyzedRows returns what [Analyze] last recorded for a table or an index.
func AnalyzedRows(data storage.Reader, relation catalog.OID) (rows int, found bool, err error) {
	text, found, err := data.Get(storage.AnalysisSpace, analysisKey(relation))
	if !found {
		return 0, false, err
	}
	rows, err = strconv.Atoi(text)
	return rows, err == nil, err
}

// ForgetAnalysis drops the record of a table or an index that is gone.
func ForgetAnalysis(txn *catalog.Txn, relation catalog.OID) {
	txn.Store.Delete(storage.AnalysisSpace, analysisKey(relation), storage.NoIntent)
}

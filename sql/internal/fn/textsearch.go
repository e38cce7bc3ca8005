package fn

import "github.com/dsql-local/dsql-local/catalog"

// DSQL has one text search configuration, with one dictionary and one parser.
const (
	// SimpleSearchName is the name of both the configuration and the dictionary.
	SimpleSearchName = "simple"

	SimpleConfigID     catalog.OID = 3748
	SimpleDictionaryID catalog.OID = 3765
	DefaultParserID    catalog.OID = 3722
)

package sysview

import (
	"slices"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
)

func registerTextSearch(r *fn.Registry) {
	const schema, owner, simpleTemplate = catalog.PgCatalogID, catalog.SuperuserID, 3727
	addCatalog(r, 3602, "pg_ts_config", fixed(pgTSConfig{fn.SimpleConfigID, fn.SimpleSearchName, schema, owner, fn.DefaultParserID}))
	addCatalog(r, 3600, "pg_ts_dict", fixed(pgTSDict{fn.SimpleDictionaryID, fn.SimpleSearchName, schema, owner, simpleTemplate, ""}))
	addCatalog(r, 3601, "pg_ts_parser", fixed(pgTSParser{fn.DefaultParserID, "default", schema, 3717, 3718, 3719, 3720, 3721}))
	addCatalog(r, 3764, "pg_ts_template", fixed(
		pgTSTemplate{simpleTemplate, fn.SimpleSearchName, schema, 3725, 3726}, pgTSTemplate{3730, "synonym", schema, 3728, 3729},
		pgTSTemplate{3733, "ispell", schema, 3731, 3732}, pgTSTemplate{3742, "thesaurus", schema, 3740, 3741}))
	addCatalog(r, 3603, "pg_ts_config_map", fixed(configMapRows()...))
	for _, kind := range []string{"ts_config", "ts_dict", "ts_parser", "ts_template"} {
		addBuiltinVisibility(r, kind)
	}
}

type pgTSConfig struct {
	OID                               oid
	Cfgname                           name
	Cfgnamespace, Cfgowner, Cfgparser oid
}

type pgTSDict struct {
	OID                                    oid
	Dictname                               name
	Dictnamespace, Dictowner, Dicttemplate oid
	Dictinitoption                         string
}

type pgTSParser struct {
	OID                                                 oid
	Prsname                                             name
	Prsnamespace                                        oid
	Prsstart, Prstoken, Prsend, Prsheadline, Prslextype regproc
}

type pgTSTemplate struct {
	OID                  oid
	Tmplname             name
	Tmplnamespace        oid
	Tmplinit, Tmpllexize regproc
}

type pgTSConfigMap struct {
	Mapcfg                 oid
	Maptokentype, Mapseqno int32
	Mapdict                oid
}

// configMapRows sends each type of token to the dictionary, but for blanks, tags,
// protocols and entities.
func configMapRows() (rows []pgTSConfigMap) {
	const lastType = 22
	for tokenType := int32(1); tokenType <= lastType; tokenType++ {
		if !slices.Contains([]int32{12, 13, 14}, tokenType) {
			rows = append(rows, pgTSConfigMap{fn.SimpleConfigID, tokenType, 1, fn.SimpleDictionaryID})
		}
	}
	return rows
}

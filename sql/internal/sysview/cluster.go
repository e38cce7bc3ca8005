package sysview

import (
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/lists"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/sql/types"
)

const (
	// DatabaseID is that of postgres.
	DatabaseID   oid = 5
	tablespaceID oid = 1663
	// extensionID is that of plpgsql, the only extension.
	extensionID oid = 12756
)

func registerCluster(r *fn.Registry) {
	addCatalog(r, 1262, "pg_database", live(databaseRows))
	addCatalog(r, pgExtensionID, "pg_extension", fixed(
		pgExtension{OID: extensionID, Extname: "plpgsql", Extowner: catalog.SuperuserID, Extnamespace: catalog.PgCatalogID, Extversion: "1.0"}))

	addStable(r, "version", nil, types.Text, constant(types.NewString("PostgreSQL 16")))
	addStable(r, "pg_tablespace_location", fn.Args(types.Oid), types.Text, constant(types.NewString("")))
	addStable(r, "getdatabaseencoding", nil, types.Name, constant(types.NewString(encodings[utf8Encoding])))
	addStable(r, "pg_encoding_to_char", fn.Args(types.Int4), types.Name, encodingToChar)
	addStable(r, "pg_char_to_encoding", fn.Args(types.Name), types.Int4, charToEncoding)
	addRows(r, "pg_tablespace_databases", fn.Args(types.Oid), tablespaceDatabases)
	addRows(r, "pg_get_keywords", nil, keywordRows)
	addRows(r, "pg_options_to_table", fn.Args(types.Text.ArrayOf()), optionRows)
}

type pgDatabase struct {
	OID                                                             oid
	Datname                                                         name
	Datdba                                                          oid
	Encoding                                                        int32
	Datlocprovider                                                  char
	Datistemplate, Datallowconn                                     bool
	Datconnlimit                                                    int32
	Datfrozenxid, Datminmxid                                        xid
	Dattablespace                                                   oid
	Datcollate, Datctype, Daticulocale, Daticurules, Datcollversion string
	Datacl                                                          []aclItem
}

func databaseName(env *fn.Env) name { return name(env.Session.Identity().Database) }

// ownerIn returns the owner's oid. Each database has roles of its own, and admin stands
// in for one that the catalog lacks.
func (db Database) ownerIn(cat *catalog.Catalog) oid {
	if role := catalog.Find[*catalog.Role](cat, 0, db.Owner); role != nil {
		return role.ID
	}
	return catalog.AdminID
}

func databaseRows(env *fn.Env) (rows []pgDatabase, _ error) {
	for _, db := range sessionOf(env).Databases() {
		rows = append(rows, pgDatabase{
			OID: db.ID, Datname: name(db.Name), Datdba: db.ownerIn(env.Catalog), Encoding: utf8Encoding, Datlocprovider: "c",
			Datistemplate: db.IsTemplate, Datallowconn: true, Datconnlimit: -1, Dattablespace: tablespaceID, Datcollate: "C", Datctype: "C",
		})
	}
	return rows, nil
}

// findDatabase returns the database with an oid or a name, or nil for an unknown oid.
func findDatabase(env *fn.Env, v types.Value, byName bool) (*Database, error) {
	for _, db := range sessionOf(env).Databases() {
		if byName && db.Name == v.Str() || !byName && db.ID == oidOf(v) {
			return &db, nil
		}
	}
	if byName {
		return nil, pgerr.New(pgerrcode.InvalidCatalogName, `database "%s" does not exist`, v.Str())
	}
	return nil, nil
}

type tablespaceDatabase struct{ PgTablespaceDatabases oid }

func tablespaceDatabases(c fn.Call, args []types.Value) (rows []tablespaceDatabase, _ error) {
	for _, db := range sessionOf(c.Env).Databases() {
		rows = append(rows, tablespaceDatabase{db.ID})
	}
	return choose(oidOf(args[0]) == tablespaceID, rows, nil), nil
}

type pgExtension struct {
	OID                    oid
	Extname                name
	Extowner, Extnamespace oid
	Extrelocatable         bool
	Extversion             string
	Extconfig              []oid
	Extcondition           []string
}

const utf8Encoding = 6

// encodings are in the order of their numbers.
var encodings = strings.Fields(`SQL_ASCII EUC_JP EUC_CN EUC_KR EUC_TW EUC_JIS_2004 UTF8 MULE_INTERNAL LATIN1 LATIN2
	LATIN3 LATIN4 LATIN5 LATIN6 LATIN7 LATIN8 LATIN9 LATIN10 WIN1256 WIN1258 WIN866 WIN874 KOI8R WIN1251 WIN1252
	ISO_8859_5 ISO_8859_6 ISO_8859_7 ISO_8859_8 WIN1250 WIN1253 WIN1254 WIN1255 WIN1257 KOI8U SJIS BIG5 GBK UHC
	GB18030 JOHAB SHIFT_JIS_2004`)

func encodingToChar(_ fn.Call, args []types.Value) (types.Value, error) {
	if n := args[0].Int(); n >= 0 && n < int64(len(encodings)) {
		return types.NewString(encodings[n]), nil
	}
	return types.NewString(""), nil
}

func charToEncoding(_ fn.Call, args []types.Value) (types.Value, error) {
	bare := strings.NewReplacer("_", "", "-", "").Replace
	return types.NewInt(int64(slices.IndexFunc(encodings, func(e string) bool {
		return strings.EqualFold(bare(e), bare(args[0].Str()))
	}))), nil
}

type keyword struct {
	Word              string
	Catcode           char
	Barelabel         bool
	Catdesc, Baredesc string
}

var keywordKinds = map[pg.KeywordKind]keyword{
	pg.KeywordKind_UNRESERVED_KEYWORD:     {Catcode: "U", Catdesc: "unreserved"},
	pg.KeywordKind_COL_NAME_KEYWORD:       {Catcode: "C", Catdesc: "unreserved (cannot be function or type name)"},
	pg.KeywordKind_TYPE_FUNC_NAME_KEYWORD: {Catcode: "T", Catdesc: "reserved (can be function or type name)"},
	pg.KeywordKind_RESERVED_KEYWORD:       {Catcode: "R", Catdesc: "reserved"},
}

// keywordRows asks the grammar which keywords can name a column without AS.
func keywordRows(fn.Call, []types.Value) ([]keyword, error) {
	kinds := parse.Keywords()
	return lists.Map(slices.Sorted(maps.Keys(kinds)), func(word string) keyword {
		row := keywordKinds[kinds[word]]
		statements, err := parse.Script("SELECT 1 " + word)
		row.Word, row.Barelabel = word, err == nil && statements[0].Node.GetSelectStmt().TargetList[0].GetResTarget().Name == word
		row.Baredesc = choose(row.Barelabel, "can be bare label", "requires AS")
		return row
	}), nil
}

type option struct{ OptionName, OptionValue *string }

func optionRows(_ fn.Call, args []types.Value) (rows []option, _ error) {
	for _, v := range args[0].Array().Values {
		if v.IsNull() {
			return nil, pgerr.New(pgerrcode.NullValueNotAllowedDataException, "null array element not allowed in this context")
		}
		key, value, found := strings.Cut(v.Str(), "=")
		rows = append(rows, option{&key, choose(found, &value, nil)})
	}
	return rows, nil
}

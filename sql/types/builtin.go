package types

// The built-in types, under PostgreSQL's oids. The comment says which
// constructor makes a value; types without one have their own, beside their codec.
var (
	Bool   = define(16, 1000, "bool", "boolean", CategoryBool, 1, boolCodec{}).preferred() // NewBool
	Int2   = define(21, 1005, "int2", "smallint", CategoryNumeric, 2, intCodec{bits: 16})  // NewInt
	Int4   = define(23, 1007, "int4", "integer", CategoryNumeric, 4, intCodec{bits: 32})   // NewInt
	Int8   = define(20, 1016, "int8", "bigint", CategoryNumeric, 8, intCodec{bits: 64})    // NewInt
	Float4 = define(700, 1021, "float4", "real", CategoryNumeric, 4, floatCodec{bits: 32}) // NewFloat
	Float8 = define(701, 1022, "float8", "double precision", CategoryNumeric, 8, floatCodec{bits: 64}).preferred()

	Numeric = define(1700, 1231, "numeric", "numeric", CategoryNumeric, -1, numericCodec{})

	Text    = define(25, 1009, "text", "text", CategoryString, -1, textCodec{}).preferred()          // NewString
	Varchar = define(1043, 1015, "varchar", "character varying", CategoryString, -1, varcharCodec{}) // NewString
	Bpchar  = define(1042, 1014, "bpchar", "character", CategoryString, -1, bpcharCodec{})           // NewString, padded
	Name    = define(19, 1003, "name", "name", CategoryString, 64, nameCodec{})                      // NewString
	Char    = define(18, 1002, "char", `"char"`, CategoryInternal, 1, charCodec{})                   // NewString, at most one byte
	Bytea   = define(17, 1001, "bytea", "bytea", CategoryUser, -1, byteaCodec{})                     // NewString
	UUID    = define(2950, 2951, "uuid", "uuid", CategoryUser, 16, uuidCodec{})                      // NewString, 16 bytes
	Inet    = define(869, 1041, "inet", "inet", CategoryNetwork, -1, inetCodec{}).preferred()

	CIDR     = define(650, 651, "cidr", "cidr", CategoryNetwork, -1, cidrCodec{})
	Macaddr  = define(829, 1040, "macaddr", "macaddr", CategoryUser, 6, macaddrCodec{})   // NewString, 6 bytes
	Macaddr8 = define(774, 775, "macaddr8", "macaddr8", CategoryUser, 8, macaddr8Codec{}) // NewString, 8 bytes

	Bit    = define(1560, 1561, "bit", "bit", CategoryBitString, -1, bitCodec{}) // NewString, of 0 and 1
	Varbit = define(1562, 1563, "varbit", "bit varying", CategoryBitString, -1, bitCodec{varying: true}).preferred()

	TSVector = define(3614, 3643, "tsvector", "tsvector", CategoryUser, -1, tsVectorCodec{})
	TSQuery  = define(3615, 3645, "tsquery", "tsquery", CategoryUser, -1, tsQueryCodec{})

	Date        = define(1082, 1182, "date", "date", CategoryDateTime, 4, dateCodec{})
	Time        = define(1083, 1183, "time", "time without time zone", CategoryDateTime, 8, timeCodec{})
	TimeTZ      = define(1266, 1270, "timetz", "time with time zone", CategoryDateTime, 12, timeTZCodec{})
	Timestamp   = define(1114, 1115, "timestamp", "timestamp without time zone", CategoryDateTime, 8, timestampCodec{})
	TimestampTZ = define(1184, 1185, "timestamptz", "timestamp with time zone", CategoryDateTime, 8, timestampCodec{zoned: true}).preferred()
	Interval    = define(1186, 1187, "interval", "interval", CategoryTimespan, 16, intervalCodec{}).preferred()

	JSON  = define(114, 199, "json", "json", CategoryUser, -1, jsonCodec{}) // NewString
	JSONB = define(3802, 3807, "jsonb", "jsonb", CategoryUser, -1, jsonbCodec{})

	// Unknown is the type of a string literal or NULL until its use gives it one.
	Unknown = define(705, 0, "unknown", "unknown", CategoryUnknown, -2, textCodec{})
	// AnyRecord is record: a composite whose fields only its values know.
	AnyRecord = define(2249, 2287, "record", "record", CategoryPseudo, -1, recordCodec{})
	// Void has one value, the empty string.
	Void = define(2278, 0, "void", "void", CategoryPseudo, 4, textCodec{})
	// Trigger is only ever the result of a function that cannot be called.
	Trigger = definePseudo(2279, "trigger")
)

// RangeTypes lists the range types. Each leads to its multirange type.
var RangeTypes = []*Type{
	defineRange("int4", Int4, 3904, 4451, 6150),
	defineRange("num", Numeric, 3906, 4532, 6151),
	defineRange("ts", Timestamp, 3908, 4533, 6152),
	defineRange("tstz", TimestampTZ, 3910, 4534, 6153),
	defineRange("date", Date, 3912, 4535, 6155),
	defineRange("int8", Int8, 3926, 4536, 6157),
}

// The types of the system catalogs. Oids and the reg* types are made by NewInt.
var (
	Oid           = define(26, 1028, "oid", "oid", CategoryNumeric, 4, oidCodec{}).preferred()
	Xid           = define(28, 1011, "xid", "xid", CategoryUser, 4, oidCodec{name: "xid"})
	Xid8          = define(5069, 271, "xid8", "xid8", CategoryUser, 8, xid8Codec{})
	PgSnapshot    = define(5038, 5039, "pg_snapshot", "pg_snapshot", CategoryUser, -1, snapshotCodec{})
	TxidSnapshot  = define(2970, 2949, "txid_snapshot", "txid_snapshot", CategoryUser, -1, snapshotCodec{})
	Cid           = define(29, 1012, "cid", "cid", CategoryUser, 4, oidCodec{name: "cid"})
	Tid           = define(27, 1010, "tid", "tid", CategoryUser, 6, tidCodec{})
	LSN           = define(3220, 3221, "pg_lsn", "pg_lsn", CategoryUser, 8, lsnCodec{})
	RegProc       = defineReg(24, 1008, "regproc")
	RegProcedure  = defineReg(2202, 2207, "regprocedure")
	RegOper       = defineReg(2203, 2208, "regoper")
	RegOperator   = defineReg(2204, 2209, "regoperator")
	RegCollation  = defineReg(4191, 4192, "regcollation")
	RegClass      = defineReg(2205, 2210, "regclass")
	RegType       = defineReg(2206, 2211, "regtype")
	RegNamespace  = defineReg(4089, 4090, "regnamespace")
	RegRole       = defineReg(4096, 4097, "regrole")
	RegConfig     = defineReg(3734, 3735, "regconfig")
	RegDictionary = defineReg(3769, 3770, "regdictionary")
	CString       = define(2275, 1263, "cstring", "cstring", CategoryPseudo, -2, textCodec{})
	NodeTree      = define(194, 0, "pg_node_tree", "pg_node_tree", CategoryInternal, -1, textCodec{})
	ACLItem       = define(1033, 1034, "aclitem", "aclitem", CategoryUser, 16, aclItemCodec{})
	// Int2Vector and OidVector hold arrays whose first subscript is 0.
	Int2Vector = defineVector(22, 1006, "int2vector", Int2)
	OidVector  = defineVector(30, 1013, "oidvector", Oid)
)

// The pseudo-types of function signatures. No value has one of them.
var (
	Any = define(2276, 0, "any", `"any"`, CategoryPseudo, 4, textCodec{})

	AnyElement    = definePolymorphic(2283, "anyelement")
	AnyArray      = definePolymorphic(2277, "anyarray")
	AnyNonArray   = definePolymorphic(2776, "anynonarray")
	AnyEnum       = definePolymorphic(3500, "anyenum")
	AnyRange      = definePolymorphic(3831, "anyrange")
	AnyMultirange = definePolymorphic(4537, "anymultirange")

	AnyCompatible           = definePolymorphic(5077, "anycompatible")
	AnyCompatibleArray      = definePolymorphic(5078, "anycompatiblearray")
	AnyCompatibleNonArray   = definePolymorphic(5079, "anycompatiblenonarray")
	AnyCompatibleRange      = definePolymorphic(5080, "anycompatiblerange")
	AnyCompatibleMultirange = definePolymorphic(4538, "anycompatiblemultirange")
)

var (
	all    []*Type
	byOID  = map[OID]*Type{}
	byName = map[string]*Type{}
)

// All returns the built-in types, arrays included. The caller must not change it.
func All() []*Type { return all }

// ByOID returns the built-in type with that oid, or nil.
func ByOID(id OID) *Type { return byOID[id] }

// ByName returns the built-in type with that pg_type.typname, or nil.
func ByName(name string) *Type { return byName[name] }

func register(t *Type) *Type {
	all = append(all, t)
	byOID[t.OID], byName[t.Name] = t, t
	return t
}

func define(id, arrayID OID, name, sqlName string, category Category, size int16, c codec) *Type {
	t := register(&Type{OID: id, Name: name, SQLName: sqlName, Category: category, Len: size, codec: c})
	if arrayID != 0 {
		t.array = register(newArrayType(t, arrayID))
	}
	return t
}

func (t *Type) preferred() *Type {
	t.Preferred = true
	return t
}

func newArrayType(elem *Type, id OID) *Type {
	return &Type{
		OID: id, Name: "_" + elem.Name, SQLName: elem.SQLName + "[]",
		Category: CategoryArray, Len: -1, Elem: elem, codec: arrayCodec{elem: elem},
	}
}

func defineReg(id, arrayID OID, name string) *Type {
	return define(id, arrayID, name, name, CategoryNumeric, 4, regCodec{typ: id})
}

// defineRange defines a range type, whose array has the next oid, and its multirange type.
func defineRange(prefix string, subtype *Type, id, multirangeID, multirangeArrayID OID) *Type {
	t := define(id, id+1, prefix+"range", prefix+"range", CategoryRange, -1, nil)
	multi := define(multirangeID, multirangeArrayID, prefix+"multirange", prefix+"multirange", CategoryRange, -1, nil)
	t.Subtype, t.Multirange, t.codec = subtype, multi, rangeCodec{typ: t}
	multi.Range, multi.codec = t, multirangeCodec{arrayCodec{elem: t}, multi}
	return t
}

func defineVector(id, arrayID OID, name string, elem *Type) *Type {
	t := define(id, arrayID, name, name, CategoryArray, -1, vectorCodec{arrayCodec{elem: elem}})
	t.Elem = elem
	return t
}

func definePseudo(id OID, name string) *Type {
	return define(id, 0, name, name, CategoryPseudo, 4, textCodec{})
}

func definePolymorphic(id OID, name string) *Type {
	t := definePseudo(id, name)
	t.polymorphic = true
	return t
}

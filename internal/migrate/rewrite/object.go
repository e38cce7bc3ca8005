package rewrite

import (
	"cmp"
	"math"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/internal/lists"
	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/internal/rules"
)

// enumCheck names the check that holds the labels of what was an enum.
const enumCheck = "labels"

func enumAsDomain(enum *pg.CreateEnumStmt) Rewrite {
	const (
		summary = "The enum becomes a domain over text, with a check."
		note    = "The values then sort as text, and not in the order of their labels. Any other text fails only when it is stored, with 23514."
	)
	domain := joinNames(enum.TypeName, ".")
	labels := lists.Map(parse.Strings(enum.Vals), parse.QuoteLiteral)
	check := "VALUE IN (" + strings.Join(labels, ", ") + ")"
	if labels == nil {
		check = "VALUE IS NULL"
	}
	return changed(summary, note, statementf("CREATE DOMAIN %s AS text CONSTRAINT %s CHECK (%s)", domain, enumCheck, check))
}

// loosenEnum drops the check of what was an enum, as DSQL cannot give a domain a new one.
func loosenEnum(alter *pg.AlterEnumStmt) Rewrite {
	rewrite := manual("", statementf("ALTER DOMAIN %s DROP CONSTRAINT IF EXISTS %s", joinNames(alter.TypeName, "."), enumCheck))
	rewrite.Summary = "Until then the domain takes any text."
	return rewrite
}

func mendExtension(create *pg.CreateExtensionStmt) Rewrite {
	switch create.Extname {
	case "plpgsql":
		return exact()
	case "pgcrypto":
		return changed("The extension is left out.", "Its other functions, such as crypt and digest, do not exist.")
	case "uuid-ossp":
	default:
		return manual("")
	}
	schema, _ := parse.OptionText(parse.OptionsByName(create.Options)["schema"])
	return changed("A function takes the place of the extension.", "Of the extension's functions, that gives uuid_generate_v4 alone.",
		statementf("CREATE OR REPLACE FUNCTION %s.uuid_generate_v4() RETURNS uuid LANGUAGE sql AS 'SELECT gen_random_uuid()'", parse.QuoteIdent(cmp.Or(schema, "public"))))
}

const repeatableRead = "The transaction runs under REPEATABLE READ."

// mendClause changes, in place, a statement that is refused for one of its clauses.
func mendClause(stmt Statement, rule *rules.Rule) Rewrite {
	rewrite := exact(stmt)
	switch n := stmt.Node.Node.(type) {
	case *pg.Node_TransactionStmt:
		if rule == rules.IsolationLevel {
			n.TransactionStmt.Options = withoutOption(n.TransactionStmt.Options, "transaction_isolation")
			rewrite = changed(repeatableRead, "", stmt)
		}
	case *pg.Node_DropStmt:
		n.DropStmt.Concurrent = false
		typeAsDomain(&n.DropStmt.RemoveType)
		if n.DropStmt.RemoveType == pg.ObjectType_OBJECT_DOMAIN {
			n.DropStmt.Behavior = pg.DropBehavior_DROP_RESTRICT
		}
	case *pg.Node_GrantStmt:
		if rule == rules.Privilege {
			return withoutLackingPrivileges(stmt, n.GrantStmt)
		}
		typeAsDomain(&n.GrantStmt.Objtype)
	case *pg.Node_AlterDefaultPrivilegesStmt:
		return withoutLackingPrivileges(stmt, n.AlterDefaultPrivilegesStmt.Action)
	case *pg.Node_CreateRoleStmt:
		n.CreateRoleStmt.Options = withoutOption(n.CreateRoleStmt.Options, "password")
		rewrite = changed("The role has no password.", "Map it to an IAM role with AWS IAM GRANT.", stmt)
	case *pg.Node_RenameStmt:
		typeAsDomain(&n.RenameStmt.RenameType)
	case *pg.Node_AlterOwnerStmt:
		typeAsDomain(&n.AlterOwnerStmt.ObjectType)
	case *pg.Node_AlterObjectSchemaStmt:
		typeAsDomain(&n.AlterObjectSchemaStmt.ObjectType)
	case *pg.Node_CommentStmt:
		typeAsDomain(&n.CommentStmt.Objtype)
	case *pg.Node_ViewStmt:
		n.ViewStmt.View.Relpersistence = "p"
		rewrite = changed("The temporary view becomes an ordinary one.", "", stmt)
	case *pg.Node_CreateDomainStmt:
		if collation := n.CreateDomainStmt.CollClause; collation != nil && !isCCollation(collation.Collname) {
			rewrite = changed(noCollation, byteOrder, stmt)
		}
		n.CreateDomainStmt.CollClause = nil
	case *pg.Node_CreateSeqStmt:
		n.CreateSeqStmt.Sequence.Relpersistence = "p"
		rewrite.then(mendSequenceOptions(&n.CreateSeqStmt.Options, rule))
	case *pg.Node_AlterSeqStmt:
		rewrite.then(mendSequenceOptions(&n.AlterSeqStmt.Options, rule))
		if len(n.AlterSeqStmt.Options) == 0 {
			rewrite.Statements = nil
		}
	}
	return rewrite
}

// withoutLackingPrivileges leaves out TRUNCATE and REFERENCES.
func withoutLackingPrivileges(stmt Statement, grant *pg.GrantStmt) Rewrite {
	grant.Privileges = slices.DeleteFunc(grant.Privileges, func(n *pg.Node) bool {
		return n.GetAccessPriv().PrivName == "truncate" || n.GetAccessPriv().PrivName == "references"
	})
	rewrite := changed("The privileges TRUNCATE and REFERENCES are left out.", "")
	if len(grant.Privileges) > 0 { // an empty list would mean ALL
		rewrite.then(exact(stmt))
	}
	return rewrite
}

// typeAsDomain serves the statements about an enum, which has become a domain.
func typeAsDomain(kind *pg.ObjectType) {
	if *kind == pg.ObjectType_OBJECT_TYPE {
		*kind = pg.ObjectType_OBJECT_DOMAIN
	}
}

// typeOfSequence returns nil if the options name none.
func typeOfSequence(options []*pg.Node) *pg.TypeName {
	return parse.OptionsByName(options)["as"].GetArg().GetTypeName()
}

// withCycleBound writes out where a sequence of a narrow type starts over.
func withCycleBound(options []*pg.Node, narrow *pg.TypeName) []*pg.Node {
	given := parse.OptionsByName(options)
	name, bound := "maxvalue", map[string]int64{"int2": math.MaxInt16, "int4": math.MaxInt32}[parse.LastName(narrow.GetNames())]
	if bound == 0 || !given["cycle"].GetArg().GetBoolean().GetBoolval() {
		return options
	}
	if given["increment"].GetArg().GetInteger().GetIval() < 0 {
		name, bound = "minvalue", -bound-1
	}
	if given[name].GetArg() != nil {
		return options
	}
	return append(withoutOption(options, name), pg.MakeSimpleDefElemNode(name, pg.MakeIntNode(bound), -1))
}

func mendSequenceOptions(options *[]*pg.Node, rule *rules.Rule) Rewrite {
	switch rule {
	case rules.SequenceType:
		*options = withoutOption(withCycleBound(*options, typeOfSequence(*options)), "as")
		return changed("The sequence becomes a bigint.", "The values may then pass the range of the type that was given.")
	case rules.SequenceCache, rules.CacheSize:
		*options = withCacheOne(*options)
		return cacheChange(rule)
	}
	return exact()
}

package rewrite

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/dsql-local/dsql-local/internal/parse"
	"github.com/dsql-local/dsql-local/internal/rules"
)

// enumCheck names the check that holds the labels of what was an enum.
const enumCheck = "labels"

func enumAsDomain(enum *pg.CreateEnumStmt) Rewrite {
	const note = "The values then sort as text, and not in the order of their labels."
	domain := joinNames(names(enum.TypeName), ".")
	var labels []string
	for _, label := range names(enum.Vals) {
		labels = append(labels, parse.QuoteLiteral(label))
	}
	if labels == nil {
		return changed(note, statementf("CREATE DOMAIN %s AS text", domain))
	}
	return changed(note, statementf("CREATE DOMAIN %s AS text CONSTRAINT %s CHECK (VALUE IN (%s))", domain, enumCheck, strings.Join(labels, ", ")))
}

// loosenEnum drops the check of what was an enum, as DSQL cannot give a domain a new one.
func loosenEnum(alter *pg.AlterEnumStmt) Rewrite {
	return manual("", statementf("ALTER DOMAIN %s DROP CONSTRAINT IF EXISTS %s", joinNames(names(alter.TypeName), "."), enumCheck))
}

func mendExtension(create *pg.CreateExtensionStmt) Rewrite {
	if create.Extname != "uuid-ossp" {
		return manual("")
	}
	schema := "public"
	for _, option := range create.Options {
		if option.GetDefElem().Defname == "schema" {
			schema = option.GetDefElem().Arg.GetString_().GetSval()
		}
	}
	return changed("Of the extension's functions, that gives uuid_generate_v4 alone.",
		statementf("CREATE OR REPLACE FUNCTION %s.uuid_generate_v4() RETURNS uuid LANGUAGE sql AS 'SELECT gen_random_uuid()'", parse.QuoteIdent(schema)))
}

// mendClause changes, in place, a statement that is refused for one of its clauses.
func mendClause(stmt Statement, rule *rules.Rule) Rewrite {
	rewrite := exact(stmt)
	switch n := stmt.Node.Node.(type) {
	case *pg.Node_TransactionStmt:
		if rule == rules.IsolationLevel {
			n.TransactionStmt.Options = withoutOption(n.TransactionStmt.Options, "transaction_isolation")
			rewrite.Fidelity = Changed
		}
	case *pg.Node_DropStmt:
		n.DropStmt.Concurrent = false
		if n.DropStmt.RemoveType == pg.ObjectType_OBJECT_TYPE {
			n.DropStmt.RemoveType, n.DropStmt.Behavior = pg.ObjectType_OBJECT_DOMAIN, pg.DropBehavior_DROP_RESTRICT
		}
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
		rewrite.Fidelity = Changed
	case *pg.Node_CreateDomainStmt:
		n.CreateDomainStmt.CollClause = nil
		rewrite = changed(byteOrder, stmt)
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

// typeAsDomain serves the statements about an enum, which has become a domain.
func typeAsDomain(kind *pg.ObjectType) {
	if *kind == pg.ObjectType_OBJECT_TYPE {
		*kind = pg.ObjectType_OBJECT_DOMAIN
	}
}

func mendSequenceOptions(options *[]*pg.Node, rule *rules.Rule) Rewrite {
	switch rule {
	case rules.SequenceType:
		*options = withoutOption(*options, "as")
		return changed("The values may then pass the range of the type that was given.")
	case rules.SequenceCache, rules.CacheSize:
		*options = withCacheOne(*options)
		return Rewrite{Note: cacheNote}
	}
	return exact()
}

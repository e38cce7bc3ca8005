package sql

import "github.com/dsql-local/dsql-local/sql/internal/rules"

// The rules of DSQL that the server applies before it calls Connect.
var (
	RuleNoTLS          = rules.NoTLS
	RuleNoSNI          = rules.NoSNI
	RuleMalformedToken = rules.MalformedToken
	RuleExpiredToken   = rules.ExpiredToken
	RuleEarlyToken     = rules.EarlyToken
	RuleTokenAction    = rules.TokenAction
	RuleOtherDatabase  = rules.OtherDatabase
)

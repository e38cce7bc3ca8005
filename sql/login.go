package sql

import (
	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/rules"
)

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

// mayConnect reports whether a role, which may be nil, can log in. A token names
// an access key, and only AWS knows whose that is, so any mapping will do.
func mayConnect(user *catalog.Role, login Login) bool {
	return user != nil && user.Login && (!login.Token || user.Name == AdminUser || len(user.IAM) > 0)
}

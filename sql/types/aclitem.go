package types

import (
	"regexp"
	"strings"
	"sync"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/sql/pgerr"
)

// ACLLetters stand for the privileges in an aclitem, in the order of their printing.
const ACLLetters = "arwdDxtXUCTcsA"

// aclItemCodec holds an aclitem as its text, grantee=privileges/grantor.
type aclItemCodec struct{ textCodec }

var aclItemSyntax = sync.OnceValue(func() *regexp.Regexp {
	const role = `\s*("(?:[^"]|"")+"|\w*)\s*`
	return regexp.MustCompile(`^(?:\s*(?:user|group)\s)?` + role + `=([[:alpha:]*]*)(?:/` + role + `)?\s*$`)
})

// SplitACLItem takes the text of an aclitem apart. The roles keep any quotes.
func SplitACLItem(s string) (grantee, letters, grantor string, err error) {
	parts := aclItemSyntax().FindStringSubmatch(s)
	if parts == nil {
		return "", "", "", errInputSyntax("aclitem", s)
	}
	return parts[1], parts[2], parts[3], nil
}

func (aclItemCodec) parseText(s string, f *Format) (Value, error) {
	grantee, letters, grantor, err := SplitACLItem(s)
	if err != nil {
		return Null, err
	}
	if strings.Trim(letters, ACLLetters+"*") != "" {
		return Null, pgerr.New(pgerrcode.InvalidTextRepresentation, `invalid mode character: must be one of "%s"`, ACLLetters)
	}
	for _, role := range []string{grantee, grantor} {
		if err := checkACLRole(role, f); err != nil {
			return Null, err
		}
	}
	if grantor == "" {
		return Null, pgerr.NotImplemented("an aclitem without a grantor")
	}
	var privileges string
	for _, letter := range strings.Split(ACLLetters, "") {
		if strings.Contains(letters, letter+"*") {
			privileges += letter + "*"
		} else if strings.Contains(letters, letter) {
			privileges += letter
		}
	}
	return NewString(grantee + "=" + privileges + "/" + grantor), nil
}

func (c aclItemCodec) parseBinary(b []byte) (Value, error) { return parseBinaryText(c, b) }

// checkACLRole fails unless a role exists. Its name keeps its case even without quotes.
func checkACLRole(role string, f *Format) error {
	if role == "" || f == nil || f.Names == nil {
		return nil
	}
	if role[0] != '"' {
		role = `"` + role + `"`
	}
	_, err := f.Names.Lookup(RegRole.OID, role)
	return err
}

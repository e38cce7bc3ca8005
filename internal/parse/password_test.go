package parse

import "testing"

func TestHidePasswords(t *testing.T) {
	for text, want := range map[string]string{
		"ALTER ROLE r PASSWORD 'it''s'; SELECT 'shown'":               "ALTER ROLE r PASSWORD '***'; SELECT 'shown'",
		`create user u encrypted password /* c */ E'a\'b'`:            "create user u encrypted password /* c */ '***'",
		"CREATE ROLE r PASSWORD $x$a;b$x$ LOGIN":                      "CREATE ROLE r PASSWORD '***' LOGIN",
		"CREATE ROLE r PASSWORD U&'a'\n'b'":                           "CREATE ROLE r PASSWORD U&'***'\n'***'",
		"CREATE ROLE r PASSWORD 'never ends":                          "CREATE ROLE r PASSWORD '***'",
		"CREATE ROLE r PASSWORD secret LOGIN":                         "CREATE ROLE r PASSWORD '***' LOGIN",
		"ALTER USER r PASSWORD NULL; SELECT password FROM u":          "ALTER USER r PASSWORD NULL; SELECT password FROM u",
		"CREATE ROLE r PASSWORD 'password'":                           "CREATE ROLE r PASSWORD '***'",
		"DO $$BEGIN CREATE ROLE r PASSWORD 'a'; END$$":                "DO '***'",
		`CREATE USER MAPPING FOR u SERVER s OPTIONS ("password" 'a')`: `CREATE USER MAPPING FOR u SERVER s OPTIONS ("password" '***')`,
		"CREATE SUBSCRIPTION s CONNECTION 'host=h password=a'":        "CREATE SUBSCRIPTION s CONNECTION '***'",
		"SELECT dblink('postgres://u:a@h/d', 'SELECT 1')":             "SELECT dblink('***', 'SELECT 1')",
		"SELECT password_hash FROM u WHERE name = 'n' AND id = $1":    "SELECT password_hash FROM u WHERE name = 'n' AND id = $1",
	} {
		if got := HidePasswords(text); got != want {
			t.Errorf("%s became %s", text, got)
		}
	}
}

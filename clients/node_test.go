package clients

import (
	"os"
	"strings"
	"testing"
)

func TestNodePostgres(t *testing.T) {
	node := findProgram(t, "node", "")
	if _, err := os.Stat("node/node_modules/pg"); err != nil {
		missing(t, "node-postgres is not installed: run npm ci in clients/node")
	}
	cmd := command(t, node, "--test", "--test-reporter=tap", "node/client.test.js")
	cmd.Env = append(cmd.Env, "DATABASE_URL="+startServer(t))
	if out := output(t, cmd); !strings.Contains(out, "\n# pass 5\n") {
		t.Errorf("not all tests passed:\n%s", out)
	}
}

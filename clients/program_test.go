package clients

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// findProgram returns the first program of that name whose --version holds the given text.
func findProgram(t *testing.T, name, version string) string {
	t.Helper()
	dirs := append([]string{os.Getenv("DSQL_LOCAL_TEST_POSTGRES_BIN")}, filepath.SplitList(os.Getenv("PATH"))...)
	for _, dir := range dirs {
		if !filepath.IsAbs(dir) {
			continue
		}
		path := filepath.Join(dir, name)
		if out, err := exec.Command(path, "--version").Output(); err == nil && strings.Contains(string(out), version) {
			return path
		}
	}
	missing(t, strings.TrimSpace(name+" "+version)+" is neither in DSQL_LOCAL_TEST_POSTGRES_BIN nor on PATH")
	return ""
}

func missing(t *testing.T, reason string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatal(reason)
	}
	t.Skip(reason)
}

// command prepares a program that sees none of the user's settings.
func command(t *testing.T, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "LC_ALL=C", "TZ=UTC", "TERM=dumb", "PGCLIENTENCODING=UTF8"}
	return cmd
}

func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd.Path, err, out)
	}
	return string(out)
}

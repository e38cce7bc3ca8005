package rehearse

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/dsql-local/dsql-local/server"
	"github.com/dsql-local/dsql-local/sql"
)

// CommandFile is the File of findings at a migrator's statements.
const CommandFile = "<command>"

func (r *rehearsal) runCommand() {
	listener, err := listen()
	if err != nil || r.stopped() {
		r.fail(err)
		return
	}
	w := &watcher{rehearsal: r, sessions: map[uint32]*session{}}
	srv := server.Start(r.db, listener, server.Options{Trace: w.event})
	cmd := exec.CommandContext(r.ctx, r.options.Command[0], r.options.Command[1:]...)
	cmd.Env = environment(listener.Addr(), srv.URL())
	cmd.Stdin, cmd.Stdout, cmd.Stderr = r.options.Input, r.options.Output, r.options.Output
	cmd.WaitDelay = time.Second // for a child of its own that keeps the output open
	err = cmd.Run()
	srv.Close()

	exit, exited := errors.AsType[*exec.ExitError](err)
	switch name := r.options.Command[0]; {
	case err != nil && !exited && !errors.Is(err, exec.ErrWaitDelay):
		r.fail(fmt.Errorf("cannot run %s: %w", name, err))
	case len(w.sessions) == 0:
		r.fail(fmt.Errorf("%s never connected to the scratch server (%s); it must take its database from DATABASE_URL or the PG* variables",
			name, cmd.ProcessState))
	case exited && w.excused != nil:
		r.failed(*w.excused)
	case exited && !w.erred:
		r.add(&place{file: CommandFile, order: r.steps + 1}, Finding{
			Code: Failed, Message: fmt.Sprintf("%s ended with %s", name, exit), Hint: "No statement failed, so see its own output for the cause.",
		})
	}
}

// environment points a command at the scratch server. It drops every variable
// by which libpq would reach another, or ask for what this one does not offer.
func environment(address net.Addr, url string) []string {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return slices.ContainsFunc([]string{"PGHOST", "PGSERVICE", "PGSSL", "PGGSS", "PGREQUIRE", "PGCHANNELBINDING", "PGTARGETSESSIONATTRS"},
			func(prefix string) bool { return strings.HasPrefix(entry, prefix) })
	})
	host, port, _ := net.SplitHostPort(address.String()) // of a TCP listener
	return append(env, "DATABASE_URL="+url+"?sslmode=disable", "PGHOST="+host, "PGPORT="+port,
		"PGUSER="+sql.AdminUser, "PGPASSWORD=rehearsal", "PGDATABASE="+sql.DatabaseName, "PGSSLMODE=disable")
}

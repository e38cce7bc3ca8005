package rehearse

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os/exec"
	"time"

	"github.com/dsql-local/dsql-local/internal/migrate/finding"
	"github.com/dsql-local/dsql-local/internal/redirect"
	"github.com/dsql-local/dsql-local/server"
	"github.com/dsql-local/dsql-local/sql"
)

// runCommand serves the scratch database to the user's migrator. The database
// holds the baseline's rows, so its password is one that only the migrator gets.
func (r *rehearsal) runCommand() {
	if r.stopped() {
		return
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		r.fail(err)
		return
	}
	host, port, _ := net.SplitHostPort(listener.Addr().String()) // a TCP address has both
	scratch := redirect.Server{Host: host, Port: port, User: sql.AdminUser, Password: rand.Text(), Database: sql.DatabaseName}
	cmd := r.command(scratch)
	w := &watcher{rehearsal: r, sessions: map[uint32]*session{}}
	srv := server.Start(r.db, listener, server.Options{Trace: w.event, Password: scratch.Password})
	err = cmd.Run()
	srv.Close()

	exit, exited := errors.AsType[*exec.ExitError](err)
	switch name := r.options.Command[0]; {
	case err != nil && !exited && !errors.Is(err, exec.ErrWaitDelay):
		r.fail(fmt.Errorf("cannot run %s: %w", name, err))
	case len(w.sessions) == 0:
		r.fail(fmt.Errorf("%s never connected to the scratch server (%s); it must take its database and its password from DATABASE_URL or the PG* variables",
			name, cmd.ProcessState))
	case exited && w.excused != nil:
		r.failed(*w.excused)
	case exited && !w.erred:
		r.add(&place{file: finding.CommandFile, order: r.steps + 1}, Finding{
			Code: Failed, Message: fmt.Sprintf("%s ended with %s", name, exit), Hint: "No statement failed, so see its own output for the cause.",
		})
	}
}

// command returns the migrator, ready to run against the scratch server.
func (r *rehearsal) command(scratch redirect.Server) *exec.Cmd {
	o := r.options
	cmd := exec.CommandContext(r.ctx, o.Command[0], o.Command[1:]...)
	cmd.Stdin = o.Input
	cmd.WaitDelay = time.Second // for a child of its own that keeps the output open
	if changed := scratch.Command(cmd); changed != nil {
		r.announce("pointed at the scratch server: " + list(changed))
	}
	if o.HideRows {
		r.announce("the command's output is left out, as it may quote a row; --format text shows it")
	} else {
		cmd.Stdout, cmd.Stderr = o.Output, o.Output
	}
	return cmd
}

// announce tells the user something at once, since the report may never come.
func (r *rehearsal) announce(message string) {
	r.note(nil, "%s", message)
	if r.options.Output != nil {
		_, _ = fmt.Fprintln(r.options.Output, "dsql-local:", message) // the timeline has it too
	}
}

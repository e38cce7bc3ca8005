package simulation

import (
	"context"
	"math/rand/v2"
	"net"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/dsql-local/dsql-local/jobs"
	"github.com/dsql-local/dsql-local/server"
	"github.com/dsql-local/dsql-local/sql"
	"github.com/dsql-local/dsql-local/storage/disk"
)

// machine is one run of a server, from its start until it goes down. After that
// its answers count for nothing, and the next one starts from what its disk kept.
type machine struct {
	ctx  context.Context // ends when the machine goes down
	halt context.CancelFunc
	once sync.Once

	fs   *vfs.MemFS
	cut  vfs.CrashCloneCfg
	kept *vfs.MemFS
	// fuse counts writes down to a power cut or, if errors, to one that fails.
	fuse   atomic.Int64
	errors bool
	failed atomic.Bool

	db       *sql.Database
	server   *server.Server
	stopping sync.Once
	// runs holds a *run for each job that has been told to move.
	runs sync.Map
}

func newMachine(fs *vfs.MemFS, random *rand.Rand) *machine {
	m := &machine{fs: fs, errors: random.IntN(8) == 0}
	// At 100 it is the process that dies, and the operating system goes on.
	m.cut = vfs.CrashCloneCfg{UnsyncedDataPercent: []int{0, 0, 50, 100}[random.IntN(4)], RNG: rand.New(rand.NewPCG(random.Uint64(), 0))}
	m.ctx, m.halt = context.WithCancel(context.Background())
	return m
}

// crash returns once the machine is down. The context ends first, so an answer
// that came before that is older than the copy of the disk.
func (m *machine) crash() {
	m.once.Do(func() {
		m.halt()
		m.kept = m.fs.CrashClone(m.cut)
	})
}

func (m *machine) beforeIO(op errorfs.Op) error {
	if op.Kind.ReadOrWrite() != errorfs.OpIsWrite || op.Kind == errorfs.OpFileClose || m.fuse.Add(-1) != 0 {
		return nil
	}
	if m.errors {
		m.failed.Store(true)
		return syscall.ENOSPC
	}
	m.crash()
	return nil
}

// start never returns on some failures of the disk.
func (m *machine) start() error {
	engine, err := disk.Open("data", disk.Options{
		FS: errorfs.Wrap(m.fs, errorfs.InjectorFunc(m.beforeIO)), OnFailure: func(error) { m.crash() },
		RunBytes: 400, ReclaimEvery: 2 * time.Millisecond,
	})
	if err == nil {
		err = engine.Complete()
	}
	if err == nil {
		m.db, err = sql.OpenOn(engine, sql.Options{JobDelay: 24 * time.Hour, JobHook: m.atPoint})
	}
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err == nil {
		m.server = server.Start(m.db, listener, server.Options{})
	}
	return err
}

// stop never returns on some failures of the disk.
func (m *machine) stop() {
	m.stopping.Do(func() {
		m.server.Close()
		m.db.Close()
	})
}

// run is a job on its way through one phase.
type run struct {
	// parked says that it waits at a point, for an outcome on resume.
	parked chan string
	resume chan error
	// record is set before ended.
	record jobs.Job
	ended  chan error
}

func (m *machine) atPoint(point string, job jobs.Job) error {
	found, ok := m.runs.Load(job.ID)
	if !ok {
		return nil
	}
	r := found.(*run)
	r.parked <- point
	select {
	case err := <-r.resume: // or closed, before a clean stop
		return err
	case <-m.ctx.Done():
		return nil
	}
}

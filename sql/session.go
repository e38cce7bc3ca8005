package sql

import (
	"math/rand/v2"
	"strings"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/dsql-local/dsql-local/catalog"
	"github.com/dsql-local/dsql-local/internal/rules"
	"github.com/dsql-local/dsql-local/sql/internal/fn"
	"github.com/dsql-local/dsql-local/sql/internal/sysview"
	"github.com/dsql-local/dsql-local/sql/pgerr"
	"github.com/dsql-local/dsql-local/storage"
)

// session is a connection as functions see it. A type of its own keeps these
// methods out of Conn's API.
type session struct{ c *Conn }

var (
	_ fn.Session      = session{}
	_ sysview.Session = session{}
)

func (s session) Now() time.Time            { return s.c.db.now() }
func (s session) StatementStart() time.Time { return s.c.statementStart }
func (s session) Identity() fn.Identity     { return s.c.identity }
func (s session) Snapshot() storage.Reader  { return s.c.txn.Store }

// RandomSource returns the generator that random and setseed share.
func (s session) RandomSource() *rand.PCG { return &s.c.random }

func (s session) Notice(e *pgerr.Error) {
	if s.c.client != nil { // a job has none
		s.c.client.Notice(e)
	}
}

func (s session) Reserve(bytes int) error {
	// A resumed portal may give back what an earlier statement counted.
	if s.c.reserved = max(s.c.reserved+bytes, 0); bytes > 0 && s.c.reserved > rules.MaxQueryMemory && !s.c.loading() {
		return rules.QueryMemory.Err()
	}
	return nil
}

func (s session) Setting(name string) (string, bool) { return s.c.setting(name) }

// SetSetting differs from SET in one thing: outside a block, DSQL lets it set
// a parameter of the client's own.
func (s session) SetSetting(name, value string, local bool) error {
	if !customParameter(name) || local || s.c.status != idle {
		return s.c.setParameter(name, value, local)
	}
	return s.c.changeSettings(func(s *settings) error {
		s.values[strings.ToLower(name)] = value
		return nil
	}, false)
}

func (s session) Settings() []sysview.Setting {
	var list []sysview.Setting
	for _, name := range settingNames() {
		p := findParameter(name)
		value, _ := s.c.setting(name)
		list = append(list, sysview.Setting{Name: name, Value: value, Reset: s.c.settings.login.value(p), Settable: p.assign != nil})
	}
	return list
}

func (s session) SequenceState(seq *catalog.Sequence) catalog.SequenceState {
	return s.c.db.data.SequenceState(seq)
}

func (s session) NextValue(seq *catalog.Sequence) (int64, error) {
	if s.c.readOnly {
		return 0, readOnlyError("nextval()")
	}
	cache := s.c.sequences[seq.ID]
	value, err := cache.Next(s.c.txn.Txn, seq)
	if err == nil {
		s.c.sequences[seq.ID] = cache
		s.c.lastValues[seq.ID] = value
	}
	return value, err
}

func (s session) CurrentValue(seq *catalog.Sequence) (int64, error) {
	value, ok := s.c.lastValues[seq.ID]
	if !ok {
		return 0, pgerr.New(pgerrcode.ObjectNotInPrerequisiteState, `currval of sequence "%s" is not yet defined in this session`, seq.Name)
	}
	return value, nil
}

func (s session) SetValue(seq *catalog.Sequence, value int64, called bool) error {
	if s.c.readOnly {
		return readOnlyError("setval()")
	}
	err := s.c.txn.SetValue(seq, value, called)
	delete(s.c.sequences, seq.ID) // other connections use up their blocks first
	if err == nil && called {
		s.c.lastValues[seq.ID] = value
	}
	return err
}

package dynamofill

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/dsql-local/dsql-local/internal/migrate/backfill"
	"github.com/dsql-local/dsql-local/internal/migrate/client"
)

const buildPollInterval = 500 * time.Millisecond

// sweep is a run under way.
type sweep struct {
	options   Options
	db        *connection
	schema    schema
	where     condition
	templates map[string]template

	// mu guards the rest while the segments run.
	mu         sync.Mutex
	result     Result
	progress   backfill.Progress
	lastNotice time.Time
}

// newSweep checks the options, first by themselves and then against the table.
func newSweep(ctx context.Context, o Options) (s *sweep, err error) {
	if err := o.validate(); err != nil {
		return nil, err
	}
	s = &sweep{options: o, lastNotice: time.Now()}
	s.where, err = parseCondition(o)
	if err != nil {
		return nil, err
	}
	s.templates, err = parseAssignments(o.Set)
	if err != nil {
		return nil, err
	}
	s.db, err = connect(ctx, o)
	if err != nil {
		return nil, err
	}
	s.schema, err = s.db.describe(ctx, o.Table, o.Index)
	if err != nil {
		return nil, err
	}
	s.result = Result{Key: backfill.Tuple(s.schema.key.names()), Remaining: map[Cause]backfill.Rows{}}
	return s, s.checkTemplates()
}

func (s *sweep) checkTemplates() error {
	indexKey := s.schema.target.key.names()
	for _, name := range slices.Sorted(maps.Keys(s.templates)) {
		if !slices.Contains(indexKey, name) {
			return fmt.Errorf("--set names %q, but the key of the index is %q", name, indexKey)
		}
		if slices.Contains(s.schema.key.names(), name) {
			return fmt.Errorf("--set names %q, which is part of the table's key, so every item has it", name)
		}
		for _, source := range s.templates[name].sources() {
			if s.templates[source] != nil {
				return fmt.Errorf("--set makes %q from %q, which it also fills; use the attributes that it comes from", name, source)
			}
		}
	}
	return nil
}

func (s *sweep) record(change func(*Result)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.result)
}

func (s *sweep) run(ctx context.Context) error {
	if s.options.DryRun {
		err := s.scan(ctx, true, s.estimate)
		s.result.ReadUnits *= 2 // a run reads the table again, for its check
		return err
	}
	if !s.options.Check {
		if err := s.scan(ctx, false, s.fill); err != nil {
			return err
		}
		if err := s.awaitBuild(ctx); err != nil {
			return err
		}
	}
	s.result.Building = s.schema.target.status == types.IndexStatusCreating
	return s.scan(ctx, true, s.check)
}

// awaitBuild describes the table anew, until its index is built or the timeout has passed.
func (s *sweep) awaitBuild(ctx context.Context) (err error) {
	deadline := time.Now().Add(s.options.RetryTimeout)
	for first := true; ; first = false {
		s.schema, err = s.db.describe(ctx, s.options.Table, s.options.Index)
		if err != nil || s.schema.target.status != types.IndexStatusCreating || time.Now().After(deadline) {
			return err
		}
		if first {
			s.options.Notify(fmt.Sprintf("waiting up to %v for the index to be built", s.options.RetryTimeout))
		}
		if err := client.Sleep(ctx, buildPollInterval); err != nil {
			return err
		}
	}
}

// missingKeys returns the attributes that would put an item into the index: none if
// it is there. If no update can put it there, it returns the cause instead.
func (s *sweep) missingKeys(it item) (item, *Cause) {
	missing := item{}
	for _, a := range s.schema.target.key {
		flaw, t := a.flaw(it[a.name]), s.templates[a.name]
		switch {
		case flaw == "":
			continue
		case it[a.name] != nil:
			return nil, &Cause{a.name + " " + flaw, "A key that is there is left alone. Correct or remove it, and run the command again."}
		case t == nil:
			return nil, &Cause{a.name + " " + flaw, "Fill it with --set, or leave those items out with --where."}
		}
		v, problem := t.render(a, it)
		if problem != "" {
			return nil, &Cause{problem, "Correct those items or --set, or leave them out with --where."}
		}
		missing[a.name] = v
	}
	return missing, nil
}

// check applies DynamoDB's rule for what an index holds. Reading the index itself
// would cost more, and could not tell an item that is left out from one that lags.
func (s *sweep) check(_ context.Context, it item) error {
	missing, cause := s.missingKeys(it)
	s.record(func(r *Result) {
		r.Matching++
		if len(missing) > 0 {
			cause = &Cause{"a key is missing", "Some writer does not write the new keys yet. Mend it, and run the same command again."}
			if s.options.Check {
				cause.cure = "Run the command without --check."
			} else if r.Refused > 0 {
				cause.cure = "Remove the cause of the refused updates, and run the same command again."
			}
		}
		if cause != nil {
			r.addRemaining(*cause, s.schema.key.show(it))
		}
	})
	return nil
}

func (s *sweep) estimate(_ context.Context, it item) error {
	missing, cause := s.missingKeys(it)
	s.record(func(r *Result) {
		if cause != nil {
			r.addRemaining(*cause, s.schema.key.show(it))
		} else if len(missing) > 0 {
			r.Changed++
			r.WriteUnits += s.schema.writeUnits(it, missing)
		}
	})
	return nil
}

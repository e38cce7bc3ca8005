package dynamofill

import (
	"context"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
)

func TestSweepFillsWhatItCanAndReportsTheRest(t *testing.T) {
	r := newRig(t)
	r.put("PK=plain memberId=m createdAt=1", "PK=number memberId:7 createdAt:2", "PK=half memberId=m createdAt=3 GSI1PK=mine",
		"PK=other createdAt=4", "PK=undated memberId=m", "PK=wrong memberId=m createdAt=5 GSI1SK:5", "PK=blank memberId=m createdAt=",
		"PK=full memberId=m createdAt=6 pad="+strings.Repeat("x", 400<<10-30))
	r.addIndex(1)

	r.options.DryRun = true
	if result := r.run(); result.Changed != 4 || len(result.Remaining) != 3 {
		t.Errorf("the dry run gave %+v", result)
	}
	r.options.DryRun, r.options.Check = false, true
	if got := r.run().Shortfall(); !strings.HasPrefix(got, "7 items match and are not in the index.") {
		t.Errorf("the check found %s", got)
	}
	r.holds("blank", "full", "half mine", "number", "other", "plain", "undated", "wrong  5")

	r.options.Check = false
	result := r.run()
	r.holds("blank", "full", "half mine 3", "number MEMBER#7 2", "other", "plain MEMBER#m 1", "undated", "wrong  5")
	for _, want := range []string{
		"4 items match", `1 where GSI1SK has the wrong type (not S): PK = "wrong"`, `1 where createdAt is missing: PK = "undated"`,
		`1 where the new GSI1SK is empty: PK = "blank"`, `1 where a key is missing: PK = "full"`,
	} {
		if !strings.Contains(result.Shortfall(), want) {
			t.Errorf("%q is not in\n%s", want, result.Shortfall())
		}
	}
	if result.Changed != 3 || result.Refused != 1 || !strings.HasPrefix(result.Refusal, "ValidationException: Item size") {
		t.Errorf("the result is %+v", result)
	}
}

func TestDryRunForetellsTheCapacity(t *testing.T) {
	r := newRig(t)
	r.put("PK=a memberId=m createdAt=1 status=open", "PK=b memberId=m createdAt=1 status=open pad="+strings.Repeat("x", 5000), "PK=c status=shut")
	r.addIndex(1)
	r.options.Where, r.options.Names, r.options.Values = "(#s = :s)", `{"#s": "status"}`, `{":s": {"S": "open"}}`
	r.options.DryRun = true
	foretold := r.run()
	r.options.DryRun, r.options.Rate = false, 10_000
	used := r.run()
	if !used.Complete() || used.Changed != 2 || foretold.WriteUnits != used.WriteUnits || foretold.ReadUnits != used.ReadUnits {
		t.Errorf("the dry run gave %+v, and the run %+v", foretold, used)
	}
}

func TestAWriteBetweenTheScanAndTheUpdateWins(t *testing.T) {
	r := newRig(t)
	writes := map[string]string{
		"moved": "memberId=new createdAt=1", "left": "createdAt=1", "keyed": "memberId=m createdAt=1 GSI1PK=mine GSI1SK=own",
		"closed": "memberId=m createdAt=1 closed=yes", "deleted": "",
	}
	for name := range writes {
		r.put("PK=" + name + " memberId=m createdAt=1")
	}
	r.addIndex(1)
	r.options.Where = "attribute_not_exists(closed) AND attribute_exists(memberId) OR attribute_not_exists(createdAt)"
	var written sync.Map
	r.beforeUpdate(func(_ http.ResponseWriter, body string) bool {
		for name, attributes := range writes {
			if !strings.Contains(body, `{"S":"`+name+`"}`) {
				continue
			}
			if _, again := written.LoadOrStore(name, true); again {
				break
			}
			if attributes == "" {
				r.must(r.client.DeleteItem(t.Context(), &dynamodb.DeleteItemInput{TableName: work, Key: parseItem("PK=" + name)}))
			} else {
				r.put("PK=" + name + " " + attributes)
			}
		}
		return true
	})
	if result := r.run(); !result.Complete() || result.Changed != 1 {
		t.Errorf("the result is %+v", result)
	}
	r.holds("closed", "keyed mine own", "left", "moved MEMBER#new 1")
}

func TestARunOutlastsFaultsAndCanBeResumed(t *testing.T) {
	r := newRig(t)
	r.put("PK=a memberId=m createdAt=1", "PK=b memberId=m createdAt=2")
	r.addIndex(1)
	r.options.Segments = 1
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var requests atomic.Int64
	r.beforeUpdate(func(w http.ResponseWriter, _ string) bool {
		switch requests.Add(1) {
		case 1:
			http.Error(w, `{"__type": "x#ProvisionedThroughputExceededException"}`, http.StatusBadRequest)
		case 2:
			http.Error(w, `{"__type": "x#InternalServerError"}`, http.StatusInternalServerError)
		case 3:
			panic(http.ErrAbortHandler)
		case 5:
			// Returning would send an empty 200, which the run might see before it stops.
			stop()
			panic(http.ErrAbortHandler)
		default:
			return true
		}
		return false
	})
	if result, err := Run(ctx, r.options); err == nil || result.Changed != 1 || result.Retries != 3 {
		t.Errorf("the first run gave %+v, %v", result, err)
	}
	if result := r.run(); !result.Complete() || result.Changed != 1 {
		t.Errorf("the second run gave %+v", result)
	}
	r.holds("a MEMBER#m 1", "b MEMBER#m 2")
}

func TestAnIndexThatIsBeingBuiltIsNotComplete(t *testing.T) {
	r := newRig(t)
	r.put("PK=a memberId=m createdAt=1")
	r.db.PauseJobs(t)
	r.startIndex(1)
	r.options.RetryTimeout, r.options.Set = 0, []string{"GSI1PK={{{memberId}}}", "GSI1SK=a=b"}
	if result := r.run(); result.Complete() || !strings.Contains(result.Shortfall(), "still being built") {
		t.Errorf("the result is %+v", result)
	}
	r.holds("a {m} a=b")
}

func TestBadOptionsChangeNothing(t *testing.T) {
	r := newRig(t)
	r.put("PK=a memberId=m createdAt=1")
	r.addIndex(1)
	for want, change := range map[string]func(*Options){
		"must have the form":       func(o *Options) { o.Set = []string{"GSI1PK"} },
		"braces must enclose":      func(o *Options) { o.Set = []string{"GSI1PK={a"} },
		"twice":                    func(o *Options) { o.Set = []string{"GSI1PK=a", "GSI1PK=b"} },
		"but the key of the index": func(o *Options) { o.Set = []string{"gsi1pk=a"} },
		"which it also fills":      func(o *Options) { o.Set = []string{"GSI1PK=a", "GSI1SK={GSI1PK}"} },
		"unbalanced":               func(o *Options) { o.Where = "a = b) OR (a = c" },
		"reserved keyword":         func(o *Options) { o.Where = "attribute_exists(status)" },
		"--values must be JSON":    func(o *Options) { o.Values = `{":s": "open"}` },
		"exactly one type":         func(o *Options) { o.Values = `{":s": {"S": "1", "N": "1"}}` },
		"not valid UTF-8":          func(o *Options) { o.Set = []string{"GSI1PK=caf\xe9", "GSI1SK=a"} },
		`its indexes are ["GSI1"]`: func(o *Options) { o.Index = "GSI2" },
		"ResourceNotFound":         func(o *Options) { o.Table = "None" },
		"--endpoint must be a URL": func(o *Options) { o.Endpoint = strings.TrimPrefix(o.Endpoint, "http://") },
	} {
		o := r.options
		change(&o)
		if _, err := Run(t.Context(), o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q in it", err, want)
		}
	}
	r.holds("a")
}

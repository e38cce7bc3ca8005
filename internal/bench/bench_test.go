package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/dsql-local/dsql-local/internal/testserver"
)

func TestRows(t *testing.T) {
	figures := [2]series{{30, 10, 20, 1500}, {50}}
	for got, want := range map[string]string{
		workload{title: "time", unit: milliseconds}.row(figures): "| time | 25.0 ms (10.0 to 1,500) | 50.0 ms (50.0 to 50.0) | 2.00 |",
		workload{title: "rate", unit: perSecond}.row(figures):    "| rate | 25.0 tps (10.0 to 1,500) | 50.0 tps (50.0 to 50.0) | 0.50 |",
		figure{"median", "MB"}.row(figures[0]):                   "| median | 25.0 MB (10.0 to 1,500) |",
	} {
		if got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestServersTakeTurnsAndMustAgree(t *testing.T) {
	var order string
	answering := func(name, result string) turn {
		return func() (float64, string, error) {
			order += name
			return 1, result, nil
		}
	}
	if _, err := alternate([2]turn{answering("a", "1"), answering("b", "1")}, 3); err != nil || order != "abbaab" {
		t.Errorf("the order was %s, and the error %v", order, err)
	}
	if _, err := alternate([2]turn{answering("a", "1"), answering("b", "2")}, 1); err == nil || !strings.Contains(err.Error(), "differ") {
		t.Errorf("different results gave %v", err)
	}
}

func TestTheShopLoadsAndAnswers(t *testing.T) {
	s := &server{config: config{rows: 4000}, conn: testserver.Connect(t, testserver.Start(t))}
	work, err := shop(slices.Concat(shopPages, shopReports), 1)(t.Context(), s)
	if err != nil {
		t.Fatal(err)
	}
	if _, result, err := work(); err != nil || !strings.Contains(result, "region 1|") || !strings.Contains(result, "@example.com") {
		t.Errorf("the queries gave %q, and the error %v", result, err)
	}
}

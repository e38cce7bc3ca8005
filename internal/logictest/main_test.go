package main

import (
	"io"
	"strings"
	"testing"
)

func TestPassingFile(t *testing.T) {
	var report strings.Builder
	got, err := runFolder("testdata/good.test", &report)
	if want := (tally{queries: 5, statements: 3, skipped: 2}); err != nil || got != want {
		t.Fatalf("got %+v, %v; want %+v\n%s", got, err, want, &report)
	}
}

func TestEveryKindOfFailureIsReported(t *testing.T) {
	var report strings.Builder
	got, err := runFolder("testdata/bad.test", &report)
	if err != nil || got.failed != 6 {
		t.Fatalf("got %+v, %v; want 6 failures\n%s", got, err, &report)
	}
	if want := `testdata/bad.test:9: got ["1"], want ["2"]`; !strings.Contains(report.String(), want) {
		t.Errorf("the report lacks %s:\n%s", want, &report)
	}
}

func TestFolderWithoutRecords(t *testing.T) {
	if _, err := runFolder(t.TempDir(), io.Discard); err == nil {
		t.Error("an empty folder passed")
	}
}

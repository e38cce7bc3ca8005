package main

import (
	"bytes"
	"os"
	"reflect"
	"testing"
)

type canary struct{}

func (canary) NeverCalled() string { return "unused" }

// One reachable look-up of a method by name, as in text/template, makes the linker
// keep every exported method. The test binary holds all of the command.
func TestLinkerDropsUnusedMethods(t *testing.T) {
	path, err := os.Executable()
	must(t, err)
	binary, err := os.ReadFile(path)
	must(t, err)
	if bytes.Contains(binary, []byte(reflect.TypeOf(any(canary{})).Name()+".NeverCalled")) {
		t.Error("unused methods are linked; to find the cause, build with -ldflags=-dumpdep and look for ReflectMethod")
	}
}

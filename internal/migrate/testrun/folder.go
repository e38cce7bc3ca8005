package testrun

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/dsql-local/dsql-local/sql"
)

// Variable names the Folder of the run that a process is part of.
const Variable = "DSQL_LOCAL_RUN"

// Folder is where the databases of one run, in whatever process, leave their parts.
type Folder string

// Faults are the flags of a run that its other databases take over.
type Faults struct {
	ConflictRate               float64
	Seed                       uint64
	ConflictOnce, StaleCatalog bool
	CommitLatency              time.Duration
}

const faultsFile, partPattern = "faults.json", "part-*.json"

// NewFolder makes a temporary folder for a run with those options. The caller removes it.
func NewFolder(o sql.Options) (Folder, error) {
	path, err := os.MkdirTemp("", "dsql-local-run-")
	if err != nil {
		return "", err
	}
	text, _ := json.Marshal(Faults{o.ConflictRate, o.Seed, o.ConflictOnce, o.StaleCatalog, o.CommitLatency}) // Plain figures cannot fail.
	return Folder(path), os.WriteFile(filepath.Join(path, faultsFile), text, 0o600)
}

// Join gives a database's options the run's faults.
func (f Folder) Join(o *sql.Options) error {
	var faults Faults
	err := readJSON(filepath.Join(string(f), faultsFile), &faults)
	o.ConflictRate, o.Seed, o.CommitLatency = faults.ConflictRate, faults.Seed, faults.CommitLatency
	o.ConflictOnce, o.StaleCatalog = faults.ConflictOnce, faults.StaleCatalog
	return err
}

// Add examines a database, and keeps its part.
func (f Folder) Add(db *sql.Database) error {
	part := Examine(db)
	if part.Calls == 0 && len(part.Candidates) == 0 {
		return nil
	}
	// The name is that of a part only once the file is whole.
	file, err := os.CreateTemp(string(f), partPattern+".new")
	if err != nil {
		return err
	}
	if err := errors.Join(json.NewEncoder(file).Encode(part), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), strings.TrimSuffix(file.Name(), ".new"))
}

// Parts returns all that have been added.
func (f Folder) Parts() (parts []*Part, err error) {
	names, err := fs.Glob(os.DirFS(string(f)), partPattern)
	for i := 0; i < len(names) && err == nil; i++ {
		parts = append(parts, new(Part))
		err = readJSON(filepath.Join(string(f), names[i]), parts[i])
	}
	return parts, err
}

func readJSON(path string, into any) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}

package migrate

import "strings"

// followSQLMigrate joins and faults the statements by where sql-migrate cuts the
// file, which is at the same lines as goose does.
func (s *script) followSQLMigrate() {
	var cuts cutList
	inBlock, end := false, 0
	for line := range strings.Lines(s.text) {
		end += len(line)
		command, isMark := strings.CutPrefix(line, "-- +migrate ")
		command = strings.TrimSpace(command)
		if isMark && strings.HasPrefix(command, "Statement") {
			inBlock = command == "StatementBegin"
		}
		if !inBlock && (isMark || endsInSemicolon(line)) {
			cuts = append(cuts, end-1)
		}
	}
	s.followCuts(cuts, "+migrate")
}

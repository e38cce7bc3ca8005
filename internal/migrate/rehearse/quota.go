package rehearse

import "fmt"

// maxRows is how many rows DSQL lets a transaction write.
const maxRows = 3000

// describeQuota gives the true count of rows, where the server stopped at the limit.
func (r *rehearsal) describeQuota(found *Finding, f failure) {
	if found.Rule != "row-limit" && found.Rule != "transaction-size" {
		return
	}
	rows, known := r.countRows(f.step)
	switch {
	case !known:
	case found.Rule == "transaction-size":
		found.Message += ": the statement writes " + count(rows, "row")
	case rows > maxRows:
		found.Message += fmt.Sprintf(": the statement writes %d rows, and the limit is %d", rows, maxRows)
	case rows+f.written > maxRows && f.implied:
		found.Message += fmt.Sprintf(": the tool's history row brings the transaction to %d rows, and the limit is %d", rows+f.written, maxRows)
		found.Hint = "Write fewer rows in this file, and the rest in another."
	case rows+f.written > maxRows && r.options.Transaction == File:
		found.Message += fmt.Sprintf(": this statement brings the file to %d rows, and the limit is %d", rows+f.written, maxRows)
		found.Hint = "Move this statement to a file of its own, since the tool makes each file one transaction."
	case rows+f.written > maxRows:
		found.Message += fmt.Sprintf(": this statement brings the transaction to %d rows, and the limit is %d", rows+f.written, maxRows)
		found.Hint = "Commit between the statements, so that each transaction stays within the limit."
	default:
		found.Message += fmt.Sprintf(": with those that foreign keys or WITH queries add, the statement's %s pass the limit of %d", count(rows, "row"), maxRows)
	}
	if found.redacted = found.Message; rows > maxRows || rows+f.written <= maxRows {
		found.Hint = r.backfillHint(f.step)
	}
}

// countRows runs a statement on a fork without quotas.
func (r *rehearsal) countRows(s *step) (rows int64, known bool) {
	fork := r.fork()
	if fork == nil {
		return 0, false
	}
	defer fork.Close()
	lifted := r.connectLifted(fork)
	defer lifted.close()
	rows, e := lifted.under(s.searchPath).send(s)
	return rows, e == nil && (rows > 0 || !s.CopyIn)
}

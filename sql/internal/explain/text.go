package explain

import (
	"fmt"
	"strings"
)

func (r *report) asText() []string {
	lines := r.appendItem(nil, r.root, "", "")
	if r.verbose {
		lines = append(lines, "Query Identifier: "+r.identifier())
	}
	if r.summary {
		lines = append(lines, fmt.Sprintf("Planning Time: %.3f ms", milliseconds(r.planning)))
	}
	if r.summary && r.Analyze {
		lines = append(lines, fmt.Sprintf("Execution Time: %.3f ms", milliseconds(r.execution)))
	}
	if !r.Analyze || !r.verbose {
		return lines
	}
	lines = append(lines, "Statement DPU Estimate:")
	for _, c := range r.usage.charges() {
		line := fmt.Sprintf("  %s: %.5f DPU", c.name, c.dpu)
		if 0 < c.dpu && c.dpu < c.minimum {
			line += fmt.Sprintf(" (Transaction minimum: %.5f)", c.minimum)
		}
		lines = append(lines, line)
	}
	return lines
}

func (r *report) appendItem(lines []string, it *item, indent, arrow string) []string {
	if it.label != "" {
		lines = append(lines, indent+it.label)
		indent += "  "
	}
	lines = append(lines, indent+arrow+it.title+r.figures(it))
	// DSQL's own nodes have a shorter arrow, and indent less.
	indent += "  "
	if it.storage {
		indent += "  "
	} else {
		indent += strings.Repeat(" ", len(arrow))
	}
	if len(it.output) > 0 {
		lines = append(lines, indent+"Output: "+strings.Join(it.output, ", "))
	}
	for _, p := range it.details {
		if list, ok := p.value.([]string); ok {
			p.value = strings.Join(list, ", ")
		}
		if it.storage || p.value != int64(0) {
			lines = append(lines, fmt.Sprintf("%s%s: %v", indent, p.name, p.value))
		}
	}
	if it.buckets > 0 {
		lines = append(lines, fmt.Sprintf("%sBuckets: %d  Batches: 1  Memory Usage: %dkB", indent, it.buckets, it.kilobytes))
	}
	for _, child := range it.children {
		if child.storage {
			lines = r.appendItem(lines, child, indent, "-> ")
		} else {
			lines = r.appendItem(lines, child, indent, "->  ")
		}
	}
	return lines
}

// figures returns the estimates and measurements that follow a node's title.
func (r *report) figures(it *item) (text string) {
	if r.costs {
		loops := ""
		if it.storage {
			loops = " loops=1"
		}
		text = fmt.Sprintf("  (cost=%.2f..%.2f rows=%d width=%d%s)", it.startup, it.cost, it.estimatedRows(), it.width, loops)
	}
	switch s := it.stats; {
	case s == nil:
		return text
	case s.Loops == 0:
		return text + " (never executed)"
	case r.timing && !it.storage:
		return fmt.Sprintf("%s (actual time=%.3f..%.3f rows=%d loops=%d)", text,
			it.millisecondsPerLoop(s.Startup), it.millisecondsPerLoop(s.Total), it.perLoop(s.Rows), s.Loops)
	default:
		return fmt.Sprintf("%s (actual rows=%d loops=%d)", text, it.perLoop(s.Rows), s.Loops)
	}
}

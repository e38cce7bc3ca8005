package explain

import (
	"strings"
)

func (r *report) asYAML() string {
	var w strings.Builder
	writeYAML(&w, r.document(), "")
	return strings.TrimPrefix(w.String(), "\n")
}

// writeYAML lays a value out as PostgreSQL does: a scalar as in JSON, and each
// item of a list or member of an object on a new line.
func writeYAML(w *strings.Builder, value any, indent string) {
	member := func(start string, p property, indent string) {
		w.WriteString("\n" + start + p.name + ": ")
		writeYAML(w, p.value, indent+"  ")
	}
	switch v := value.(type) {
	case object:
		for _, p := range v {
			member(indent, p, indent)
		}
	case []object:
		for _, o := range v {
			member(indent+"- ", o[0], indent+"  ")
			writeYAML(w, o[1:], indent+"  ")
		}
	case []string:
		for _, text := range v {
			w.WriteString("\n" + indent + "- ")
			writeYAML(w, text, "")
		}
	default:
		w.WriteString(jsonText(v))
	}
}

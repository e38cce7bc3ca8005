package explain

import (
	"errors"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsql-local/dsql-local/internal/lists"
)

// object is a JSON object whose members keep their order.
type object []property

// MarshalJSONTo implements [json.MarshalerTo].
func (o object) MarshalJSONTo(enc *jsontext.Encoder) error {
	err := enc.WriteToken(jsontext.BeginObject)
	for _, p := range o {
		err = errors.Join(err, json.MarshalEncode(enc, p.name), json.MarshalEncode(enc, p.value))
	}
	return errors.Join(err, enc.WriteToken(jsontext.EndObject))
}

func fixed(f float64, decimals int) jsontext.Value {
	return strconv.AppendFloat(nil, f, 'f', decimals, 64)
}

// jsonText returns the document, or a part of it, as indented JSON.
func jsonText(value any) string {
	// Every number is finite, and the options allow any names and strings.
	text, _ := json.Marshal(value, jsontext.WithIndent("  "), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	return string(text)
}

// document returns the report as JSON and YAML have it.
func (r *report) document() []object {
	top := object{{"Plan", r.itemObject(r.root)}}
	if r.verbose {
		top = append(top, property{"Query Identifier", r.identifier()})
	}
	if r.summary {
		top = append(top, property{"Planning Time", fixed(milliseconds(r.planning), 3)})
	}
	if r.Analyze {
		top = append(top, property{"Triggers", []object{}})
	}
	if r.summary && r.Analyze {
		top = append(top, property{"Execution Time", fixed(milliseconds(r.execution), 3)})
	}
	if r.Analyze && r.verbose {
		var charges object
		for _, c := range r.usage.charges() {
			charges = append(charges, property{c.name, fixed(c.dpu, 5)})
		}
		top = append(top, property{"Statement DPU Estimate", charges})
	}
	return []object{top}
}

func (r *report) itemObject(it *item) object {
	o := object{{"Node Type", it.kind}}
	if it.role != "" {
		o = append(o, property{"Parent Relationship", it.role})
	}
	if it.label != "" {
		o = append(o, property{"Subplan Name", it.label})
	}
	o = append(append(o, object{{"Parallel Aware", false}, {"Async Capable", false}}...), it.identity...)
	if r.costs {
		o = append(o, object{
			{"Startup Cost", fixed(it.startup, 2)}, {"Total Cost", fixed(it.cost, 2)},
			{"Plan Rows", it.estimatedRows()}, {"Plan Width", it.width},
		}...)
	}
	if s := it.stats; s != nil {
		if r.timing && !it.storage {
			o = append(o, object{
				{"Actual Startup Time", fixed(it.millisecondsPerLoop(s.Startup), 3)},
				{"Actual Total Time", fixed(it.millisecondsPerLoop(s.Total), 3)},
			}...)
		}
		o = append(o, object{{"Actual Rows", it.perLoop(s.Rows)}, {"Actual Loops", s.Loops}}...)
	}
	if len(it.output) > 0 {
		o = append(o, property{"Output", it.output})
	}
	o = append(o, it.details...)
	if it.buckets > 0 {
		o = append(o, object{
			{"Hash Buckets", it.buckets}, {"Original Hash Buckets", it.buckets},
			{"Hash Batches", 1}, {"Original Hash Batches", 1}, {"Peak Memory Usage", it.kilobytes},
		}...)
	}
	children := lists.Map(it.children, r.itemObject)
	if children != nil {
		o = append(o, property{"Plans", children})
	}
	return o
}

package sandbox

import (
	"maps"
	"slices"
	"strings"

	"splitter/internal/cfn"
	"splitter/internal/sandbox/wire"
)

type output struct {
	key, value, description, export string
	expression                      *cfn.Node
}

// export has no stack when it was put there by AddExport.
type export struct {
	value string
	stack *liveStack
}

func (r *Region) importers(name string) []string {
	var names []string
	for _, st := range r.stacks {
		if st.imported[name] {
			names = append(names, st.name)
		}
	}
	return names
}

// publishOutputs comes after the resources, so a clash over an export rolls their update back (F14, F62).
func (op *operation) publishOutputs(values *scope) error {
	r, st := op.region, op.stack
	outputs, err := values.outputs()
	if err != nil {
		return err
	}
	exported := map[string]output{}
	for _, o := range outputs {
		if o.export == "" {
			continue
		}
		if _, twice := exported[o.export]; twice {
			return statusReason("Template format error: duplicate Export names [%s] in the Outputs block", o.export)
		}
		if other, taken := r.exports[o.export]; taken && other.stack != st {
			return statusReason("Export with name %s is already exported by stack %s", o.export, r.exporter(other).name)
		}
		exported[o.export] = o
	}
	if err := r.checkExportsInUse(st, exported); err != nil {
		return err
	}
	r.setOutputs(st, outputs)
	st.imported = values.imported
	return nil
}

func (r *Region) checkExportsInUse(st *liveStack, next map[string]output) error {
	for _, old := range st.outputs {
		readers := strings.Join(r.importers(old.export), ", ")
		now, kept := next[old.export]
		switch {
		case readers == "":
		case !kept:
			return statusReason("Export %s cannot be deleted as it is in use by %s", old.export, readers)
		case now.value != old.value || (r.unknowns.ExportRewriteIsChange && !now.expression.Equal(old.expression)):
			return statusReason("Export %s cannot be updated as it is in use by %s", old.export, readers)
		}
	}
	return nil
}

func (r *Region) setOutputs(st *liveStack, outputs []output) {
	for _, o := range st.outputs {
		delete(r.exports, o.export)
	}
	st.outputs = outputs
	for _, o := range outputs {
		if o.export != "" {
			r.exports[o.export] = export{o.value, st}
		}
	}
}

func (r *Region) exporter(e export) *liveStack {
	if e.stack == nil {
		return &liveStack{name: "elsewhere", id: r.arn("cloudformation", "stack/elsewhere/0")}
	}
	return e.stack
}

func (r *Region) listExports(in wire.Form) (wire.Fields, error) {
	return paged(in, "Exports", slices.Sorted(maps.Keys(r.exports)), func(name string) wire.Fields {
		e := r.exports[name]
		return wire.Fields{
			wire.Text("Name", name), wire.Value("Value", cfn.Mangle(e.value)), wire.Text("ExportingStackId", r.exporter(e).id),
		}
	})
}

func (r *Region) listImports(in wire.Form) (wire.Fields, error) {
	readers := r.importers(in.Get("ExportName"))
	if len(readers) == 0 {
		return nil, invalid("Export '%s' is not imported by any stack.", in.Get("ExportName"))
	}
	page, next, err := wire.Page(readers, in.Get("NextToken"), pageSize)
	return wire.Fields{wire.Strings("Imports", page), wire.Text("NextToken", next)}, err
}

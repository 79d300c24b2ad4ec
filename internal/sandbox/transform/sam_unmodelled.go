package transform

import (
	"slices"
	"strings"
)

// What the outline of SAM leaves to AWS's own translator.
const (
	modelledTypes      = "Function StateMachine Api HttpApi SimpleTable LayerVersion Application"
	unmodelledSettings = "FunctionUrlConfig EventInvokeConfig Domain Auth.UsagePlan"
	unmodelledOfEvents = "SqsSubscription DeadLetterConfig"
)

func (o owner) refuseUnmodelled(what string) {
	o.refuse("The sandbox does not model %s without AWS's translator. Install it with: pip install aws-sam-translator", what)
}

func (s *sam) checkModelled() {
	for id, definition := range entries(s.source) {
		o := s.owner(id)
		if definition.Get("Connectors") != nil {
			o.refuseUnmodelled("Connectors")
		}
		kind, isSAM := strings.CutPrefix(typeOf(definition), samPrefix)
		if !isSAM {
			continue
		}
		if !slices.Contains(strings.Fields(modelledTypes), kind) {
			o.refuseUnmodelled(typeOf(definition))
		}
		if kind == "StateMachine" && o.properties.Get("AutoPublishAlias") != nil {
			o.refuseUnmodelled("a state machine's alias")
		}
		for path := range strings.FieldsSeq(unmodelledSettings) {
			if o.properties.Get(strings.Split(path, ".")...) != nil {
				o.refuseUnmodelled(path)
			}
		}
		for _, event := range entries(o.properties.Get("Events")) {
			for name := range strings.FieldsSeq(unmodelledOfEvents) {
				if event.Get("Properties", name) != nil {
					o.refuseUnmodelled(name)
				}
			}
		}
	}
}

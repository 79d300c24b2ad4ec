package planner

import (
	"slices"

	"splitter/internal/inventory"
	"splitter/plan"
)

// idea is a layer that teams commonly give to one service.
type idea struct {
	service, layer string
	// early is set for what the source reads, which deploys before it.
	early bool
}

func ideas() []idea {
	return []idea{
		{"AWS::CloudWatch::*", "monitoring", false},
		{"AWS::ApiGateway::*", "api", false},
		{"AWS::ApiGatewayV2::*", "http-api", false},
		{"AWS::AppSync::*", "graphql", false},
		{"AWS::StepFunctions::*", "workflows", false},
		{"AWS::Events::*", "events", false},
		{"AWS::Glue::*", "etl", false},
		{"AWS::ECS::*", "containers", false},
		{"AWS::SQS::*", "queues", true},
		{"AWS::SNS::*", "topics", true},
	}
}

// worthwhile is the fewest resources that justify one more stack.
const worthwhile = 10

// Crowded reports whether the source would still be above the size at which check warns.
func (m *Model) Crowded() bool { return m.now.load(m.now.Layout.SourceLayer()) > inventory.Crowded }

// Suggest gives a further layer that makes a crowded source smaller, or nil. Links count against the
// source's quota too, so a move that adds as many as it takes away is passed over.
func (m *Model) Suggest() *Move {
	if !m.Crowded() {
		return nil
	}
	layout, source := m.now.Layout, m.now.Layout.SourceLayer()
	for _, idea := range ideas() {
		i := slices.IndexFunc(m.groups, func(g Group) bool { return g.Kind == Service && g.Name == idea.service })
		if i < 0 || m.countIn(m.groups[i], source) < worthwhile {
			continue
		}
		at := len(layout.Layers)
		if idea.early {
			at = layout.Index(source)
		}
		if mv, err := m.TryNew(m.groups[i], idea.layer, at); err == nil && len(mv.Moved) >= worthwhile && mv.after.load(source) < m.now.load(source) {
			return mv
		}
	}
	return nil
}

func (m *Model) countIn(g Group, layer string) int {
	n := 0
	for _, r := range g.Members {
		if m.now.Layer(r.ID) == layer {
			n++
		}
	}
	return n
}

// usualLayer is the name that a new layer for this group commonly has, or "".
func (m *Model) usualLayer(g Group) string {
	for _, idea := range ideas() {
		if g.Kind != Construct && plan.Glob(idea.service, g.Members[0].Type) && m.checkName(idea.layer) == nil {
			return idea.layer
		}
	}
	return ""
}

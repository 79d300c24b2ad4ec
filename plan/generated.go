package plan

// Generated counts the resources that transforms add to the source. Without an account it is 0.
func (m *Monolith) Generated() int {
	if m.Processed == nil {
		return 0
	}
	return max(0, len(m.Processed.Resources())-len(m.Template.Resources()))
}

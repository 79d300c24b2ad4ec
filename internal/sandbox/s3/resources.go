package s3

// These keep S3 in step with the buckets that stacks create and delete.

// Add makes a bucket, unless it is there.
func (s *Server) Add(name, account, region string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.buckets[name] == nil {
		s.buckets[name] = newBucket(account, region)
	}
}

// Remove deletes a bucket, whatever it holds.
func (s *Server) Remove(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.buckets, name)
}

// Empty deletes a bucket's objects.
func (s *Server) Empty(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if b := s.buckets[name]; b != nil {
		clear(b.objects)
	}
}

// HasObjects is false for a bucket that is empty or missing.
func (s *Server) HasObjects(name string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.buckets[name] != nil && len(s.buckets[name].objects) > 0
}

package expr

// IsFunction reports whether there is a function or an aggregate of this name.
func IsFunction(name string) bool { return lookup(name) != nil }

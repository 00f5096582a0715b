package search

import "github.com/weir/weir/internal/search/model"

// Model lets tests drive the parts of the search on random problems.
func (c *Compiled) Model() *model.Model { return c.model }

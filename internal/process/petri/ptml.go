package petri

import (
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/process/tree"
)

// A treeReader makes sense of the elements of a process tree, which lists its nodes and then who is whose parent.
type treeReader struct {
	diag.List
	children map[*element][]*element
}

func readPTML(root *element) (*Net, error) {
	e := root.first("processTree")
	if e == nil {
		return nil, diag.Errorf(root.pos, "<ptml> has no <processTree>")
	}
	r := treeReader{children: map[*element][]*element{}}
	nodes := map[string]*element{}
	for _, c := range e.children {
		if id := c.attribute("id"); c.kind != "parentsNode" && id != "" {
			if nodes[id] != nil {
				r.Addf(c.pos, "the id %q is taken by the node on line %d; give each its own", id, nodes[id].pos.Line)
			}
			nodes[id] = c
		}
	}
	find := func(e *element, attribute string) *element {
		node := nodes[e.attribute(attribute)]
		if node == nil {
			r.Addf(e.pos, "the %s is %q, and no node has that id", attribute, e.attribute(attribute))
		}
		return node
	}
	top := find(e, "root")
	placed := map[*element]bool{top: true}
	for _, edge := range e.all("parentsNode") {
		parent, child := find(edge, "sourceId"), find(edge, "targetId")
		if child != nil && placed[child] {
			r.Addf(edge.pos, "the node %q already has its place in the tree", child.attribute("id"))
		}
		placed[child], r.children[parent] = true, append(r.children[parent], child)
	}
	if r.Len() > 0 {
		return nil, r.Err()
	}
	node := r.node(top, 0)
	if r.Len() > 0 {
		return nil, r.Err()
	}
	n := FromTree(node)
	n.Name = e.attribute("name")
	return n, nil
}

func (r *treeReader) node(e *element, depth int) *tree.Node {
	if depth > maxDepth {
		r.Addf(e.pos, "blocks nest deeper than the limit of %d", maxDepth)
		return tree.Nothing()
	}
	var children []*tree.Node
	for _, c := range r.children[e] {
		children = append(children, r.node(c, depth+1))
	}
	switch e.kind {
	case "manualTask", "automaticTask":
		if len(children) > 0 {
			r.Addf(e.pos, "a task cannot have children")
		} else if e.kind == "manualTask" && e.attribute("name") != "" {
			return tree.Leaf(e.attribute("name"))
		}
	case "sequence":
		return tree.New(tree.Sequence, children...)
	case "xor", "def":
		return tree.New(tree.Choice, children...)
	case "and":
		return tree.New(tree.Parallel, children...)
	case "or":
		return tree.New(tree.Any, children...)
	case "xorLoop", "defLoop":
		if len(children) == 2 || len(children) == 3 {
			return tree.New(tree.Sequence, append([]*tree.Node{tree.New(tree.Loop, children[:2]...)}, children[2:]...)...)
		}
		r.Addf(e.pos, "a loop has a body, a way back and perhaps a way out, but this has %d children", len(children))
	default:
		r.Addf(e.pos, "<%s> is not supported; a tree may have sequence, xor, and, or, xorLoop, manualTask and automaticTask", e.kind)
	}
	return tree.Nothing()
}

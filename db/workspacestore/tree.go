package workspacestore

import (
	"cmp"
	"context"
	"slices"

	"bridge/db"
	"bridge/internal/text"
)

// Node is a workspace with those that are listed under it.
type Node struct {
	db.Workspace
	// From names whoever has shared it.
	From    string
	Current bool
	Below   []Node
}

// Tree returns the workspaces that a person can reach, with the current one marked.
func Tree(ctx context.Context, q *db.Queries, say *text.Printer, person, current int64) ([]Node, error) {
	rows, err := q.ListWorkspaces(ctx, &person, nil)
	children := map[int64][]db.ListWorkspacesRow{}
	for _, row := range rows {
		parent := *cmp.Or(row.Workspace.ParentID, new(int64))
		if !slices.ContainsFunc(rows, func(other db.ListWorkspacesRow) bool { return other.Workspace.ID == parent }) {
			parent = 0
		}
		children[parent] = append(children[parent], row)
	}
	var below func(parent int64) []Node
	below = func(parent int64) (nodes []Node) {
		for _, row := range children[parent] {
			node := Node{Workspace: row.Workspace, Current: row.Workspace.ID == current, Below: below(row.Workspace.ID)}
			if node.PersonID == nil || *node.PersonID != person {
				node.From = cmp.Or(row.Holder, say.Sprintf("the owner"))
			}
			nodes = append(nodes, node)
		}
		return nodes
	}
	return below(0), err
}

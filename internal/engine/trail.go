package engine

type trailStore interface{}

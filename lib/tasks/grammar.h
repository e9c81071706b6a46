/* Compiling a grammar. */
#ifndef CONVAE_TASKS_GRAMMAR_H
#define CONVAE_TASKS_GRAMMAR_H

#include "tasks/automaton.h"

#include <convae/graph.h>

/* `grammar` may be NULL. The automaton's `steps` are for memory_free, even after a failure. */
convae_status grammar_compile(const convae_context *context, const convae_grammar *grammar,
                              const struct alphabet *alphabet, bool merges,
                              struct automaton *automaton);

#endif

# A query as an array of nodes with their weights, and a cursor that takes them through the snapshot chunk by chunk.

cdef enum:
    PREFETCHED_POSTINGS = 256
    PHRASE_BATCH = 8  # Documents whose positions are fetched together, so that the waits for memory overlap.

cdef enum Kind:
    NOTHING, EVERYTHING, TERM, PHRASE, BOOLEAN

cdef enum Role:  # In the order in which a node's children are evaluated.
    MUST, MUST_NOT, SHOULD

cdef struct Node:
    Kind kind
    Role role
    Node* child
    Node* sibling
    int64_t cost  # At least the number of matches; for a term, its live documents.
    double weight
    double floor  # Matches that score no more than this may be left out.
    Collector* best  # If given, the node may offer its matches there, and so raise its floor as it goes.
    # For terms:
    Py_ssize_t field_number
    int64_t offset  # In its phrase.
    Runs* runs  # For each part.
    const Field* field  # In the cursor's part.
    uint32_t low, high  # Its postings in the cursor's chunk.
    uint32_t at
    double ceiling
    Positions positions[PHRASE_BATCH]

cdef struct Cursor:
    const Part* parts
    Py_ssize_t part_count, part
    Node* nodes
    Py_ssize_t node_count
    int64_t start  # The chunk's first document, in its part
    int64_t base  # and in the snapshot.
    uint32_t size
    const uint8_t* live
    Py_ssize_t damaged_part  # Plus one.

cdef dict ROLES = {Occur.MUST: MUST, Occur.MUST_NOT: MUST_NOT, Occur.SHOULD: SHOULD}


cdef inline void prefetch_run(const Node* term) noexcept nogil:
    """Ask for the beginning of each term's run at once; met in turn, each would be a wait for memory."""
    cdef size_t i
    prefetch(term.field.block_codes + term.low // BLOCK)
    for i in range(term.low, term.low + min(term.high - term.low, <uint32_t>PREFETCHED_POSTINGS), 32):
        prefetch(term.field.docs + i)
        prefetch(<uint16_t*>term.field.codes + (i << term.field.wide_codes))


cdef bint next_chunk(Cursor* cursor) noexcept nogil:
    cursor.start += cursor.size
    if cursor.part < cursor.part_count and cursor.start >= cursor.parts[cursor.part].max_doc:
        cursor.part += 1
        cursor.start = 0
    if cursor.part >= cursor.part_count:
        return False
    cdef const Part* part = cursor.parts + cursor.part
    cursor.base, cursor.size = part.base + cursor.start, min(part.max_doc - cursor.start, <int64_t>CHUNK)
    cursor.live = part.live + cursor.start if part.live != NULL else NULL
    cdef Py_ssize_t i
    cdef Node* node
    cdef Runs* runs
    for i in range(cursor.node_count):
        node = cursor.nodes + i
        if node.kind == TERM:
            node.field, runs = part.fields + node.field_number, node.runs + cursor.part
            node.low = node.high = 0
            if runs.next < runs.end and node.field.run_chunks[runs.next] == cursor.start // CHUNK:
                run_bounds(node.field, runs.next, &node.low, &node.high)
                runs.next += 1
                prefetch_run(node)
    return True


cdef inline bint is_live(Cursor* cursor, uint32_t doc) noexcept nogil:
    if doc >= cursor.size:
        cursor.damaged_part = cursor.part + 1
        return False
    return cursor.live == NULL or cursor.live[doc]


cdef inline double posting_score(const Node* term, uint32_t posting) noexcept nogil:
    return rounded(term.weight * term.field.saturations[code_at(term.field, posting)])


cdef class Plan:
    cdef Segments segments
    cdef Node* nodes  # The first is the root.
    cdef Node** clauses  # Room for a pointer to each.
    cdef Runs* runs
    cdef Py_ssize_t size, depth
    cdef bint only_terms  # The query is a disjunction of its term nodes.
    cdef Cursor cursor

    def __dealloc__(self):
        free(self.nodes)
        free(self.clauses)
        free(self.runs)

    cdef int prepare(self, Segments segments, Py_ssize_t node_count) except -1:
        self.segments, self.only_terms = segments, True
        self.nodes = <Node*>allocate(node_count, sizeof(Node))
        self.clauses = <Node**>allocate(node_count, sizeof(Node*))
        self.runs = <Runs*>allocate(node_count * segments.count, sizeof(Runs))
        self.cursor.parts, self.cursor.part_count = segments.parts, segments.count
        self.cursor.nodes, self.cursor.node_count = self.nodes, node_count
        return 0

    cdef int raise_damage(self) except -1:
        if self.cursor.damaged_part:
            source = self.segments.sources[self.cursor.damaged_part - 1]
            raise CorruptIndexError(source, "its postings are inconsistent")
        return 0

    cdef Node* add_node(self, Kind kind) except NULL:
        if self.size == self.cursor.node_count:
            raise RuntimeError("the query changed while it was being planned")
        cdef Node* node = self.nodes + self.size
        node.kind, node.runs = kind, self.runs + self.size * self.segments.count
        self.size += 1
        return node

    cdef double idf(self, int64_t doc_freq) noexcept:
        return log(1 + (max(self.segments.doc_count - doc_freq, 0) + 0.5) / (doc_freq + 0.5))

    cdef double weigh(self, double idf, Py_ssize_t field_number) noexcept:
        return idf * (K1 + 1) * self.segments.fields[field_number].boost if self.segments.count else 0

    cdef Node* add_term(self, Py_ssize_t field_number, term) except NULL:
        cdef bytes encoded = term.encode("utf-8", "surrogatepass")
        cdef Node* node = self.add_node(TERM)
        cdef Py_ssize_t i
        cdef int64_t ordinal
        cdef Part* part
        for i in range(self.segments.count):
            part = self.segments.parts + i
            ordinal = find_term(part.fields + field_number, encoded, len(encoded))
            if ordinal >= 0:
                node.runs[i] = term_runs(part.fields + field_number, ordinal)
                prefetch(part.fields[field_number].run_chunks + node.runs[i].next)
                node.cost += live_doc_freq(part, part.fields + field_number, ordinal)
        node.field_number, node.weight = field_number, self.weigh(self.idf(node.cost), field_number)
        return node

    cdef Node* add_phrase(self, Py_ssize_t field_number, terms, positions) except NULL:
        cdef Node* node = self.add_node(PHRASE)
        cdef Node* term
        cdef double idf = 0
        self.only_terms = False
        for text, position in zip(terms, positions):
            term = self.add_term(field_number, text)
            term.offset = position
            idf += self.idf(term.cost)
            adopt(node, term, MUST)
        node.cost, node.weight = node.child.cost, self.weigh(idf, field_number)
        return node

    cdef Node* add_boolean(self, query, Py_ssize_t depth) except NULL:
        cdef Node* node = self.add_node(BOOLEAN)
        cdef Node* child
        for clause in query.clauses:
            child = self.add_query(clause.query, depth + 1)
            adopt(node, child, ROLES[clause.occur])
            node.cost += child.cost if child.role == SHOULD else 0
            self.only_terms &= child.role == SHOULD
        if node.child != NULL and node.child.role == MUST:
            node.cost = node.child.cost
        return node

    cdef Node* add_query(self, query, Py_ssize_t depth) except NULL:
        cdef Node* node
        self.depth = max(self.depth, depth)
        if isinstance(query, TermQuery):
            return self.add_term(self.segments.field_numbers[query.field], query.term)
        if isinstance(query, BooleanQuery):
            return self.add_boolean(query, depth)
        if isinstance(query, PhraseQuery):
            return self.add_phrase(self.segments.field_numbers[query.field], query.terms, query.positions)
        if isinstance(query, MatchAllQuery):
            self.only_terms = False
            node = self.add_node(EVERYTHING)
            node.cost = self.segments.doc_count
            return node
        return self.add_node(NOTHING)


cdef void adopt(Node* parent, Node* child, Role role) noexcept:
    """Keep children in order of role, and required ones rarest first."""
    cdef Node** link = &parent.child
    while link[0] != NULL and (link[0].role < role or link[0].role == role == MUST and link[0].cost < child.cost):
        link = &link[0].sibling
    child.role, child.sibling, link[0] = role, link[0], child


cdef Py_ssize_t count_nodes(query) except -1:
    cdef Py_ssize_t count = 1
    if isinstance(query, BooleanQuery):
        for clause in query.clauses:
            count += count_nodes(clause.query)
    elif isinstance(query, PhraseQuery):
        count += len(query.terms)
    return count


cdef Plan plan_query(Segments segments, query):
    cdef Plan plan = Plan.__new__(Plan)
    plan.prepare(segments, count_nodes(query))
    plan.add_query(query, 1)
    return plan


cdef Plan plan_terms(Segments segments, field, list terms, str joint="OR"):
    """The root, then a node for each term in turn."""
    cdef Plan plan = Plan.__new__(Plan)
    cdef Py_ssize_t field_number = segments.field_numbers[field]
    plan.prepare(segments, len(terms) + 1)
    plan.depth, plan.only_terms = 2, joint == "OR"
    if joint == "PHRASE":
        plan.add_phrase(field_number, terms, range(len(terms)))
        return plan
    cdef Node* root = plan.add_node(BOOLEAN)
    for term in terms:
        adopt(root, plan.add_term(field_number, term), SHOULD if plan.only_terms else MUST)
    return plan

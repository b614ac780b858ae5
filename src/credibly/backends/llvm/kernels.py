"""Whole-array operations for one point, vectorised along the array.

A result has room for a vector more than its size. A source may be the caller's own array, so its
tail is read under a mask.
"""

from credibly.backends.llvm import vectors
from credibly.backends.llvm.elementary import multiply_add
from credibly.backends.llvm.ir import DOUBLE, INTEGER, Type, Value, Variable

# Independent sums in a matrix product: enough to keep up with the cache, whose loads are the limit.
SUMS = 4


def _chunk(source: Value, index: Value, size: Value, width: int) -> Value:
    return vectors.masked_load(source.at(index), vectors.lanes_before(size, index, width))


def _column_stride(rows: Value, width: int) -> Value:
    return (rows + (width - 1)) & -width


def matvec(
    width: int, result: Value, matrix: Value, source: Value, rows: Value, columns: Value
) -> None:
    code, stride = result.code, _column_stride(rows, width)
    with code.loop(0, rows, SUMS * width) as row:
        # Past the end, a block repeats the last vector of rows.
        starts = [(row + i * width).intrinsic("smin", stride - width) for i in range(SUMS)]
        sums = [Variable(vectors.zeros(code, width)) for _ in starts]
        with code.loop(0, columns) as column:
            factor = source.at(column).load(DOUBLE).spread(width)
            for start, total in zip(starts, sums, strict=True):
                entries = matrix.at(start).at(column * stride).load(factor.type)
                total.set(multiply_add(entries, factor, total.get()))
        for start, total in zip(starts, sums, strict=True):
            result.at(start).store(total.get())


def transposed_matvec(
    width: int, result: Value, matrix: Value, source: Value, rows: Value, columns: Value
) -> None:
    code, stride = result.code, _column_stride(rows, width)
    with code.loop(0, columns, SUMS) as first:
        block = [(first + i).intrinsic("smin", columns - 1) for i in range(SUMS)]
        sums = [Variable(vectors.zeros(code, width)) for _ in block]
        with code.loop(0, rows, width) as row:
            factors = _chunk(source, row, rows, width)
            for column, total in zip(block, sums, strict=True):
                entries = matrix.at(column * stride).at(row).load(factors.type)
                total.set(multiply_add(entries, factors, total.get()))
        for column, total in zip(block, sums, strict=True):
            result.at(column).store(vectors.sum_of_lanes(total.get()))


def cumsum(width: int, reverse: bool, result: Value, source: Value, size: Value) -> None:
    """Running sums within a vector by doubling (Hillis and Steele 1986), plus a carry."""
    code = result.code
    carry = Variable(vectors.zeros(code, width))
    with code.loop(0, size, width) as step:
        index = _column_stride(size, width) - width - step if reverse else step
        sums = _chunk(source, index, size, width)
        for doubling in range(width.bit_length() - 1):
            moved = [lane + (1 if reverse else -1) * 2**doubling for lane in range(width)]
            sums += sums.shuffle([lane if 0 <= lane < width else width for lane in moved])
        before = carry.get()
        result.at(index).store(sums + before)
        carry.set(before + sums.shuffle([0 if reverse else width - 1] * width))


def scatter(
    width: int,
    result: Value,
    source: Value,
    count: Value,
    index: Value,
    start: Value,
    groups: Value,
    edges: Value,
    order: Value,
    is_sorted: Value,
) -> None:
    """Add ``source`` into ``result``, in whichever of three ways suits the index.

    ``start`` is not negative if the index is a range. ``groups`` is not zero if they are long
    enough to sum a vector at a time: group g is then ``order[edges[g]:edges[g + 1]]``.
    """
    code = result.code
    with code.loop(0, (start >= 0).select(count, 0), width) as i:
        vectors.add_to(result.at(start + i), _chunk(source, i, count, width))
    with code.loop(0, groups) as group:
        total = Variable(vectors.zeros(code, width))
        stop = edges.at(group + 1).load(INTEGER)
        with code.loop(edges.at(group).load(INTEGER), stop, width) as i:
            mask = vectors.lanes_before(stop, i, width)
            places = order.at(i).load(Type("i64", width))
            terms = vectors.load_or_gather(is_sorted > 0, source.at(i), source, places, mask)
            total.set(total.get() + mask.select(terms, 0))
        vectors.add_to(result.at(group), vectors.sum_of_lanes(total.get()))
    with code.loop(0, ((start < 0) & groups.equals(0)).select(count, 0)) as i:
        vectors.add_to(result.at(index.at(i).load(INTEGER)), source.at(i).load(DOUBLE))

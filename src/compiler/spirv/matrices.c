/* Matrix products, transposes, determinants and inverses, as operations on columns. */
#include "compiler/spirv/reader.h"

struct matrix {
    unsigned columns, rows, bit_size;
    ir_ref column[IR_MAX_COMPONENTS];
};

static struct matrix read_operand(struct spirv_reader *r, unsigned operand)
{
    const struct spirv_type *type = spirv_operand_type(r, operand);
    spirv_require(r, type->kind == SPIRV_TYPE_MATRIX, "%%%u must be a matrix", spirv_word(r, operand));
    struct spirv_value value = spirv_operand(r, operand, type);
    struct matrix matrix = {type->length, type->element->components, type->element->bit_size};
    for (unsigned i = 0; i < matrix.columns; i++)
        matrix.column[i] = spirv_bits(r, type->element, spirv_element(value, i));
    return matrix;
}

static void set_result(struct spirv_reader *r, const struct matrix *matrix)
{
    const struct spirv_type *type = r->instr.type;
    spirv_require(r,
                  type->kind == SPIRV_TYPE_MATRIX && type->length == matrix->columns &&
                      spirv_type_is(type->element, SPIRV_FLOAT, matrix->rows, matrix->bit_size),
                  "the result must be a matrix of %u columns and %u rows", matrix->columns, matrix->rows);
    struct spirv_value list, *columns = spirv_new_list(r, matrix->columns, &list);
    for (unsigned i = 0; i < matrix->columns; i++)
        columns[i] = spirv_ssa(matrix->column[i]);
    spirv_set_value(r, list);
}

/* From the last column, which for a position is multiplied by one: that product then costs nothing. */
static ir_ref times_vector(struct ir_builder *b, const struct matrix *matrix, ir_ref vector)
{
    unsigned i = matrix->columns - 1;
    ir_ref sum = spirv_scale(b, matrix->column[i], ir_extract(b, vector, i));
    while (i--)
        sum = spirv_multiply_add(b, matrix->column[i], ir_splat(b, ir_extract(b, vector, i), matrix->rows), sum);
    return sum;
}

static struct matrix transpose(struct ir_builder *b, const struct matrix *matrix)
{
    struct matrix result = {matrix->rows, matrix->columns, matrix->bit_size};
    for (unsigned row = 0; row < matrix->rows; row++) {
        ir_ref components[IR_MAX_COMPONENTS];
        for (unsigned i = 0; i < matrix->columns; i++)
            components[i] = ir_extract(b, matrix->column[i], row);
        result.column[row] = ir_vec(b, matrix->columns, components);
    }
    return result;
}

static void read_vector_times_matrix(struct spirv_reader *r)
{
    struct matrix matrix = read_operand(r, 1);
    ir_ref vector = spirv_vector(r, 0, SPIRV_FLOAT, matrix.rows, matrix.bit_size);
    matrix = transpose(r->b, &matrix);
    spirv_set_result(r, times_vector(r->b, &matrix, vector));
}

static void read_outer_product(struct spirv_reader *r)
{
    ir_ref x = spirv_vector(r, 0, SPIRV_FLOAT, 0, 0);
    struct matrix result = {.rows = spirv_components(r->b, x), .bit_size = spirv_bit_size(r->b, x)};
    result.columns = spirv_split(r->b, spirv_vector(r, 1, SPIRV_FLOAT, 0, result.bit_size), result.column);
    for (unsigned i = 0; i < result.columns; i++)
        result.column[i] = spirv_scale(r->b, x, result.column[i]);
    set_result(r, &result);
}

void spirv_read_matrix(struct spirv_reader *r)
{
    struct ir_builder *b = r->b;
    if (r->instr.op == SpvOpVectorTimesMatrix) {
        read_vector_times_matrix(r);
        return;
    }
    if (r->instr.op == SpvOpOuterProduct) {
        read_outer_product(r);
        return;
    }
    struct matrix left = read_operand(r, 0), result = left;
    switch (r->instr.op) {
    case SpvOpMatrixTimesVector:
        spirv_set_result(r, times_vector(b, &left, spirv_vector(r, 1, SPIRV_FLOAT, left.columns, left.bit_size)));
        return;
    case SpvOpMatrixTimesScalar:
        for (unsigned i = 0; i < left.columns; i++)
            result.column[i] = spirv_scale(b, left.column[i], spirv_vector(r, 1, SPIRV_FLOAT, 1, left.bit_size));
        break;
    case SpvOpMatrixTimesMatrix: {
        struct matrix right = read_operand(r, 1);
        spirv_require(r, right.rows == left.columns && right.bit_size == left.bit_size, "the matrices do not fit");
        result.columns = right.columns;
        for (unsigned i = 0; i < right.columns; i++)
            result.column[i] = times_vector(b, &left, right.column[i]);
        break;
    }
    default: result = transpose(b, &left);
    }
    set_result(r, &result);
}

/* The determinant of the part in the masks `columns` and `rows`. The builder shares what several minors repeat. */
static ir_ref minor(struct ir_builder *b, const struct matrix *matrix, unsigned columns, unsigned rows)
{
    unsigned column = lowest_bit(columns);
    ir_ref sum = IR_NONE;
    bool subtract = false;
    for_each_bit (row, rows) {
        ir_ref term = ir_extract(b, matrix->column[column], row);
        if (bit_count(rows) > 1)
            term = ir_fmul(b, term, minor(b, matrix, columns & ~BIT(column), rows & ~BIT(row)));
        sum = !sum ? term : subtract ? ir_fsub(b, sum, term) : ir_fadd(b, sum, term);
        subtract = !subtract;
    }
    return sum;
}

static struct matrix read_square(struct spirv_reader *r)
{
    struct matrix matrix = read_operand(r, 0);
    spirv_require(r, matrix.columns == matrix.rows, "the matrix must be square");
    return matrix;
}

void spirv_read_determinant(struct spirv_reader *r)
{
    struct matrix matrix = read_square(r);
    spirv_set_result(r, minor(r->b, &matrix, bit_mask(matrix.rows), bit_mask(matrix.rows)));
}

void spirv_read_inverse(struct spirv_reader *r)
{
    struct ir_builder *b = r->b;
    struct matrix matrix = read_square(r), inverse = matrix;
    unsigned all = bit_mask(matrix.rows);
    ir_ref scale = ir_frcp(b, minor(b, &matrix, all, all));
    for (unsigned column = 0; column < matrix.columns; column++) {
        ir_ref cofactors[IR_MAX_COMPONENTS];
        for (unsigned row = 0; row < matrix.rows; row++) {
            ir_ref cofactor = minor(b, &matrix, all & ~BIT(row), all & ~BIT(column));
            cofactors[row] = (row + column) % 2 ? ir_fneg(b, cofactor) : cofactor;
        }
        inverse.column[column] = spirv_scale(b, ir_vec(b, matrix.rows, cofactors), scale);
    }
    set_result(r, &inverse);
}

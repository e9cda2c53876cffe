/* The precision-recall curve, with a threshold to drag. Without scripts it shows the model's own.
 */
#include "report/axis.h"
#include "report/model_figures.h"

/* It reads only numbers, and writes only text. PAGE_SCRIPT_HASH must be its SHA-256. */
static const char SCRIPT[] =
    "const box=document.getElementById('threshold'),svg=box.querySelector('svg'),"
    "slider=box.querySelector('input'),points=JSON.parse(box.dataset.points),"
    "all=points[points.length-1],set=(id,text)=>{document.getElementById(id).textContent=text};"
    "function show(index){const [x,y,least,rows,hits]=points[slider.value=index];"
    "document.getElementById('handle').setAttribute('transform',`translate(${x} ${y})`);"
    "set('least',least);set('recall',(100*hits/all[4]).toFixed(1));"
    "set('precision',(100*hits/rows).toFixed(1));set('found',hits);set('alarms',rows-hits);"
    "set('missed',all[4]-hits)}"
    "function drag(event){if(!event.buttons)return;"
    "const at=new "
    "DOMPoint(event.clientX,event.clientY).matrixTransform(svg.getScreenCTM().inverse()),"
    "gaps=points.map(([x,y])=>Math.hypot(x-at.x,y-at.y));show(gaps.indexOf(Math.min(...gaps)))}"
    "slider.hidden=false;slider.oninput=()=>show(slider.value);"
    "svg.onpointerdown=svg.onpointermove=drag";

/* The rows from the highest score down to a bin. */
struct chosen {
    size_t bin, rows, hits;
};

static struct chosen with_bin(struct chosen chosen, const struct score_curve *curve, size_t bin) {
    return (struct chosen){bin, chosen.rows + curve->bins[bin].rows,
                           chosen.hits + curve->bins[bin].hits};
}

static double precision_of(struct chosen chosen) {
    return 100 * (double)chosen.hits / (double)chosen.rows;
}

static void write_reading(const struct score_curve *curve, const char *name, struct chosen now,
                          struct chosen all, struct buffer *out) {
    buffer_print(
        out,
        "<input type=\"range\" hidden aria-label=\"Threshold\" max=\"%zu\" value=\"%zu\">\n"
        "<p aria-live=\"polite\">From a probability of <b id=\"least\">%.4g</b> on, it finds <b "
        "id=\"recall\">%.1f</b>%% of “",
        curve->count - 1, now.bin, curve->bins[now.bin].least,
        100 * (double)now.hits / (double)all.hits);
    markup_text(out, MARKUP_HTML, name);
    buffer_print(
        out,
        "”, at a precision of <b id=\"precision\">%.1f</b>%%: <span id=\"found\">%zu</span> found, "
        "<span id=\"missed\">%zu</span> missed, and <span id=\"alarms\">%zu</span> false "
        "alarms.</p>\n",
        precision_of(now), now.hits, all.hits - now.hits, now.rows - now.hits);
}

void write_threshold_chart(const struct score_curve *curve, const char *name, double threshold,
                           struct buffer *out) {
    struct chosen all = {0}, now = {0}, so_far = {0};
    for (size_t i = 0; i < curve->count; i++) {
        all = with_bin(all, curve, i);
        now = !i || curve->bins[i].mean >= threshold ? all : now;
    }
    if (!all.hits)
        return;
    SCOPED(chart_free) struct chart chart = {0};
    buffer_text(&chart.caption,
                "Drag along the curve to try another threshold, and give it to saep predict as "
                "--threshold. "
                "It starts at the step nearest to the model's own. The dashed line is guessing.");
    struct panel *panel = chart_panel(&chart, "Precision (%%)");
    const struct axis y = draw_vertical_axis(panel, (struct range){0, 100}, 1);
    const struct axis x = axis_fit((struct range){0, 100}, 1, PLOT_LEFT, PLOT_RIGHT);
    draw_horizontal_axis(panel, &x, y.to, y.from, "Recall (%)");
    const double chance = axis_at(&y, precision_of(all));
    draw_line(panel, (struct point){x.from, chance}, (struct point){x.to, chance},
              (struct stroke){INK, 1, 0.5, true});
    buffer_text(out, "<div id=\"threshold\" data-points=\"[");
    struct point last = {0, 0}, handle = {0, 0};
    for (size_t i = 0; i < curve->count; i++) {
        so_far = with_bin(so_far, curve, i);
        const struct point at = {axis_at(&x, 100 * (double)so_far.hits / (double)all.hits),
                                 axis_at(&y, precision_of(so_far))};
        buffer_print(out, "%s[%.1f,%.1f,%.4g,%zu,%zu]", i ? "," : "", at.x, at.y,
                     curve->bins[i].least, so_far.rows, so_far.hits);
        if (i)
            draw_line(panel, last, at, (struct stroke){palette(3), 2, 1, false});
        handle = i == now.bin ? at : handle;
        last = at;
    }
    buffer_text(out, "]\">\n");
    buffer_print(&panel->body,
                 "<circle id=\"handle\" r=\"7\" fill=\"%s\" transform=\"translate(%.1f %.1f)\"/>\n",
                 palette(4), handle.x, handle.y);
    chart_write_html(&chart, out);
    write_reading(curve, name, now, all, out);
    buffer_print(out, "</div><script>%s</script>\n", SCRIPT);
}

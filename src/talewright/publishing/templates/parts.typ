// The job, the page's measures, and the pieces that pages are made of.

#let job = json(bytes(sys.inputs.job))
#let (page-width, page-height) = job.size.map(side => side * 1mm)
#let upright = page-height > page-width
#let is-booklet = job.product == "booklet"
#let on-paper = job.product != "cover"

// One point of an A4 page, scaled to this one.
#let unit = calc.sqrt(job.size.product() / (297 * 210)) * 1pt
// Home printers cannot reach the outer 6 mm or so.
#let margin = if on-paper { calc.max(8mm, 28 * unit) } else { 0mm }
#let inner-width = page-width - 2 * margin
#let inner-height = page-height - 2 * margin
#let corner = 14 * unit
#let (scene-width, scene-height) = (700, 400)
#let picture-shape = scene-width / scene-height
#let smallest-type = calc.max(9pt, 13 * unit)
#let ink = rgb("#26232b")

#let drawing(picture, height) = image(bytes(picture.svg), format: "svg", alt: picture.alt, height: height)

// A scene, as large as fits. An upright page may trim its sides, but only of empty backdrop.
#let scene(picture, width, height, stroke: none) = {
  let (left-edge, right-edge) = if upright { picture.keep } else { (0, scene-width) }
  let narrowest = calc.max(right-edge - left-edge, 0.7 * scene-width)
  let step = calc.min(height / scene-height, width / narrowest)
  let shown = calc.min(scene-width, width / step)
  let trimmed = calc.max(0, calc.min((left-edge + right-edge - shown) / 2, scene-width - shown))
  let whole = block(width: scene-width * step, drawing(picture, scene-height * step))
  block(width: shown * step, height: scene-height * step, radius: corner, clip: true, stroke: stroke, {
    // Slightly enlarged, to lose the square border that line art has.
    place(top + left, dx: -trimmed * step, scale(101.2%, whole))
  })
}

#let rule(book) = if book.colouring { 1.5 * unit + ink }

// A card that fills the page inside the margins.
#let card(book, colour, body) = block(
  width: 100%,
  height: 100%,
  radius: if on-paper { corner } else { 0pt },
  fill: if not book.colouring { rgb(colour) },
  stroke: rule(book),
  align(center + horizon, body),
)

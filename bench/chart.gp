# Draws lines of "scene ratio" from standard input as an SVG bar chart.
set terminal svg size 900,360 font "sans,12" background "white"
set title "Frames a second, relative to the fastest of lavapipe and SwiftShader"
set logscale y
set yrange [1:*]
set ytics (1, 2, 4, 8, 16, 32, 64, 128, 256, 512) format "%gx" nomirror
set xtics rotate by 60 right nomirror noenhanced
set grid ytics
set border 3
set boxwidth 0.7
set style fill solid noborder
plot "/dev/stdin" volatile using 0:2:xticlabels(1) with boxes linecolor "#c0441c" notitle
